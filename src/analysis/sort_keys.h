/* What a table can be broken down by. Each key gives a sample one cell; equal cells, one entry. */
#pragma once

#include "analysis/tally.h"

#define MAX_SORT_KEYS 16

enum cell_shape {
	CELL_TEXT,
	CELL_SYMBOL, /* `number` holds enum symbol_mark bits */
	CELL_THREAD, /* a name and an id */
	CELL_LINE, /* a file and a line; or, with line 0, the function that has no line table */
	CELL_CPU,
	CELL_TIME, /* nanoseconds */
	CELL_COUNT, /* 0: unknown */
};

enum symbol_mark { SYMBOL_KERNEL = 1, SYMBOL_GUEST = 2, SYMBOL_INLINED = 4 };

struct cell {
	const char *text; /* never NULL; in the profile's strings, so equal texts are one pointer */
	s64 number;
};

/* What a key looks at, apart from the thread. */
enum key_need {
	NEEDS_CODE = 1, /* the only keys that differ between the frames of one stack */
	NEEDS_LINES = 2,
	NEEDS_CPU = 4,
	NEEDS_TIME = 8,
	NEEDS_BRANCH = 16,
	NEEDS_TRACE = 32,
	NEEDS_FIELD = 64,
};

/* The part of a sample's payload that the keys need. */
struct detail {
	u64 branch_flags;
	u32 from_frame, to_frame;
	u32 texts[MAX_SORT_KEYS]; /* strings, by key: a tracepoint's output or one of its fields */
};

struct key_input {
	struct profile *profile;
	size_t key; /* its index */
	bool full_source_path;
	struct location location; /* with NEEDS_CODE; the next two without it */
	const struct context *context;
	const struct detail *detail;
};

struct sort_key {
	const char *name; /* as in --sort; for NEEDS_FIELD, the field's */
	const char *title;
	enum cell_shape shape;
	u32 needs;
	struct cell (*cell)(const struct key_input *input);
	enum { AT_SAMPLE, AT_BRANCH_SOURCE, AT_BRANCH_TARGET } place;
};

struct sort_keys {
	struct sort_key items[MAX_SORT_KEYS];
	size_t count;
	u32 needs; /* of all of them */
	bool full_source_path;
};

/*
 * Finds the key in `keys`, or adds it. The name is one of perf's, perhaps cut short, or a field
 * of one of the profile's tracepoints.
 */
MUST_USE struct error *sort_keys_add(struct sort_keys *keys, struct profile *profile,
				     const char *name, u32 *index);
struct cell sort_key_cell(const struct sort_key *key, struct key_input input);
int cell_compare(enum cell_shape shape, const struct cell *a, const struct cell *b);

/* What a sample in this frame counts for: the function really called, and the innermost line. */
static inline struct location frame_own_location(const struct profile *profile,
						 const struct frame *frame)
{
	struct location location = *frame_locations(profile, frame);
	location.function = frame_function(profile, frame);
	return location;
}
