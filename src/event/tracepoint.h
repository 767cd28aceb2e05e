/* The fields of a tracepoint's samples, as its format describes them. */
#pragma once

#include "base/cursor.h"
#include "base/output.h"
#include "event/event.h"

enum field_kind {
	FIELD_NUMBER,
	FIELD_TEXT,
	FIELD_ARRAY, /* of `item_size` bytes each */
};

struct tracepoint_field {
	char *name;
	char *type; /* as C spells it: "const char *", "char[16]" */
	enum field_kind kind;
	u32 offset, size, item_size;
	bool is_signed, is_pointer;
	bool is_common; /* every tracepoint has it: common_pid and the like */
	bool is_dynamic; /* the field only says where its bytes are */
	bool is_relative; /* counting from its own end */
};

/* The name of the kernel function at `address`, valid until the next call, or NULL. */
typedef const char *kernel_namer(void *context, u64 address, u64 *function_start);

/* One thread at a time may write with it; any number may read fields. */
struct tracepoint {
	VECTOR(struct tracepoint_field) fields;
	/* The caller may set these before the first write. Without them, %pS prints an address. */
	kernel_namer *namer;
	void *namer_context;

	const struct event *event;
	u64 fixed_size; /* where the last field ends */
	struct tracepoint_printer *printer;
};

/* `event` outlives it. An event that has no format gets no fields. */
void tracepoint_init(struct tracepoint *tracepoint, const struct event *event);
void tracepoint_deinit(struct tracepoint *tracepoint);
/* NULL if there is none. */
const struct tracepoint_field *tracepoint_find(const struct tracepoint *tracepoint,
					       const char *name);

/* These take a NULL field, or a sample too short for it, and give 0 or nothing. */
/* Sign-extended if the field is signed. */
u64 field_item(const struct tracepoint_field *field, struct bytes raw, size_t index);

static inline u64 field_number(const struct tracepoint_field *field, struct bytes raw)
{
	/* Analyses read plain words by the million. */
	if (UNLIKELY(!field || field->kind != FIELD_NUMBER ||
		     (u64)field->offset + field->size > raw.size))
		return field_item(field, raw, 0);
	const u8 *at = raw.data + field->offset;
	if (field->size == 4)
		return field->is_signed ? (u64)(s32)load_u32(at) : load_u32(at);
	if (field->size == 8)
		return load_u64(at);
	return field->size == 1 && !field->is_signed ? *at : field_item(field, raw, 0);
}

struct bytes field_bytes(const struct tracepoint_field *field, struct bytes raw);
/* Up to the first NUL, which is not included and need not be there. */
struct bytes field_text(const struct tracepoint_field *field, struct bytes raw);

/* The value alone. Like the next function, it writes no control character. */
void field_write(const struct tracepoint_field *field, struct bytes raw, struct output *output);
/* All of them, as `perf script` does; as NAME=VALUE where the print format is of no use. */
void tracepoint_write(struct tracepoint *tracepoint, struct bytes raw, struct output *output);
