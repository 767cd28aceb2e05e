/* The name of a function's entry, as its symbol would be shown. */
#pragma once

#include "base/string_pool.h"
#include "object/dwarf_unit.h"

struct dwarf_name {
	const char *text; /* NULL if it has none */
	bool is_wrapper; /* __attribute__((artificial)): its code counts as its caller's */
};

DEFINE_HASH_MAP(name_map, u64, struct dwarf_name, hash_u64, equal_u64);

struct scope_list {
	size_t first, count;
};

DEFINE_HASH_MAP(scope_map, u64, struct scope_list, hash_u64, equal_u64);

/* Zeroed but for its first two fields, it is ready. Entries go by their address in memory. */
struct dwarf_namer {
	struct string_pool *texts;
	bool no_demangle;
	struct name_map names;
	struct scope_map inner_scopes;
	range_vector scopes; /* offsets of entries and of their children's end */
};

void dwarf_namer_deinit(struct dwarf_namer *namer);
/* `language` is that of the unit with the code, since the entry's own may have none. */
struct dwarf_name dwarf_name_of(struct dwarf_namer *namer, struct dwarf_place function,
				u64 language);
