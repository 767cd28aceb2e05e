/* The code that a runtime has announced, by address and time. Later code replaces earlier code. */
#pragma once

#include "base/string_pool.h"

/* When the code came to be: no sooner than `earliest`, and no later than `latest`. */
struct moment {
	u64 earliest, latest;
};

#define MOMENT_UNKNOWN ((struct moment){ 0, UINT64_MAX })

struct code_line {
	u32 offset; /* in the code */
	u32 line;
	u32 file; /* in the table's `texts` */
};

struct code {
	u64 start;
	struct moment born;
	u32 size;
	u32 name; /* in the table's `texts` */
	u32 first_line, line_count; /* in the table's `lines`, by ascending offset */
	u32 older; /* 1 + the index of the next code in its bucket, or 0 */
	bool was_sampled; /* since the table was last pruned */
};

struct code_table {
	VECTOR(struct code) codes;
	VECTOR(struct code_line) lines;
	struct string_pool texts;
	struct id_map buckets;
	u32 levels; /* a bit for each size class in use */
	u64 horizon; /* code that had been replaced by this time may have been dropped */
	bool has_forgotten; /* some code was dropped that nothing had replaced */
};

struct code_match {
	const struct code *code; /* NULL if none; it lasts until the table changes */
	/* At that time the address may still have held older code of another name. */
	bool is_uncertain;
};

void code_table_init(struct code_table *table);
void code_table_deinit(struct code_table *table);
/* Cuts a very long text. */
u32 code_table_text(struct code_table *table, const char *text, size_t length);
void code_table_add(struct code_table *table, struct code code);
bool code_table_is_full(const struct code_table *table);
struct code_match code_table_find(const struct code_table *table, u64 address, u64 time);
/* NULL if the code has no line there. */
const struct code_line *code_table_line(const struct code_table *table, const struct code *code,
					u64 address);
