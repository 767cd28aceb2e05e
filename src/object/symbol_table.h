/* Functions by address. Once it is finished, any thread may search a table. */
#pragma once

#include "base/vector.h"

/* From the most public to the least. */
enum symbol_standing {
	STANDING_GLOBAL,
	STANDING_WEAK,
	STANDING_OLD_VERSION,
	STANDING_LOCAL,
};

struct symbol {
	u64 start;
	const char *name; /* mangled, and perhaps with a version; not owned */
	u32 size;
	u8 standing;
	bool is_unsized; /* `size` is only how far it could reach */
	bool is_thumb;
};

/* A zeroed one is empty. */
struct symbol_table {
	VECTOR(struct symbol) symbols;
	u64 *reaches; /* the furthest end among the symbols up to each one */
};

/* Sorts what was pushed onto `symbols`. */
void symbol_table_finish(struct symbol_table *table);
void symbol_table_deinit(struct symbol_table *table);
/* The innermost symbol that holds the address, under the best of its aliases; or NULL. */
const struct symbol *symbol_table_find(const struct symbol_table *table, u64 address);
/* The addresses around this one that the very same symbols hold. */
void symbol_table_alike(const struct symbol_table *table, u64 address, u64 *start, u64 *end);
/* Whether a person would know the function by `a` sooner than by `b`. */
bool symbol_is_better(const struct symbol *a, const struct symbol *b);
