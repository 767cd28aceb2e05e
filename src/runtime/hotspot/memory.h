/* A JVM's memory. It changes while it is read and may hold anything, so a failed read gives 0. */
#pragma once

#include "base/cursor.h"
#include "os/remote.h"

#define LONGEST_C_TEXT 128

/* An integer or pointer in one of the JVM's structures; a static one's offset is its address. */
struct field {
	u64 offset;
	u8 size; /* 0: this JVM has no such field */
};

/* For one thread at a time. */
struct jvm_memory {
	struct remote remote;
	struct window *windows;
};

/* Frees the windows; more may be read afterwards. */
void jvm_memory_forget(struct jvm_memory *memory);

static inline bool jvm_is_gone(const struct jvm_memory *memory)
{
	return memory->remote.failure != 0;
}

u64 read_number(struct jvm_memory *memory, u64 address, u8 size);

static inline u64 read_word(struct jvm_memory *memory, u64 address)
{
	return read_number(memory, address, 8);
}

static inline u64 read_field(struct jvm_memory *memory, u64 structure, struct field field)
{
	return structure ? read_number(memory, structure + field.offset, field.size) : 0;
}

static inline u64 read_static(struct jvm_memory *memory, struct field field)
{
	return read_number(memory, field.offset, field.size);
}

/* A field of a structure that has been copied. */
u64 copied_field(struct bytes structure, struct field field);

/*
 * Some bytes from `address` on, as they were at `time` or later (or last, once the JVM is gone):
 * enough for an instruction or a name, unless the mapping ends. They last until the next call.
 */
struct bytes read_window(struct jvm_memory *memory, u64 address, u64 time);
/* A constant C string, which lasts as a window does; "" if it is too long or unreadable. */
const char *read_c_text(struct jvm_memory *memory, u64 address);

/*
 * HotSpot's integers of one to five bytes, Pack200's UNSIGNED5. From JDK 20 no byte is zero, which
 * `excluded` says by being 1.
 */
u32 cursor_unsigned5(struct cursor *cursor, u8 excluded);
