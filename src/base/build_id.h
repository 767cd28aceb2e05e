/* The hash that a linker gives an ELF file. */
#pragma once

#include <string.h>

#include "base/types.h"

#define BUILD_ID_CAPACITY 20
#define BUILD_ID_TEXT_SIZE (2 * BUILD_ID_CAPACITY + 1)

/* Unused bytes are zero. A longer id is cut, as the kernel and perf cut it. */
struct build_id {
	u8 bytes[BUILD_ID_CAPACITY];
	u8 size; /* 0: unknown */
};

static inline struct build_id build_id_from(const void *bytes, size_t size)
{
	struct build_id id = { .size = MIN(size, BUILD_ID_CAPACITY) };
	if (id.size)
		memcpy(id.bytes, bytes, id.size);
	return id;
}

/* Sizes are not compared, because old perf.data files pad every id to 20 bytes. */
static inline bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return memcmp(a->bytes, b->bytes, BUILD_ID_CAPACITY) == 0;
}

static inline char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE])
{
	for (size_t i = 0; i < (size_t)2 * id->size; i++)
		text[i] = "0123456789abcdef"[id->bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
	text[(size_t)2 * id->size] = '\0';
	return text;
}

/* The contents of a note among `notes`; empty if it is not there. */
struct bytes elf_find_note(struct bytes notes, u64 alignment, const char *owner, u32 type);
/* Of a file of bare notes, such as /sys/kernel/notes. */
struct build_id build_id_of_notes(const char *path);
/* From its segments alone, as the kernel reads it. */
struct build_id build_id_of_elf(int fd);
