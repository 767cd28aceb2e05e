/* One unit's functions, and the calls that were inlined into each. */
#pragma once

#include "object/dwarf_unit.h"

#define NO_CALL UINT32_MAX

struct inlined_call {
	u32 caller; /* the call that it lies in, or NO_CALL */
	u32 file, line; /* where it is made */
	struct dwarf_place callee;
};

struct dwarf_function {
	u64 offset; /* of its entry */
	bool has_calls; /* they are read when it is first hit */
	size_t first_range, range_count; /* in `call_ranges`, callers before their callees */
};

/* Zeroed but for `unit` and `lowest`, it is ready. */
struct function_index {
	struct dwarf_unit *unit;
	u64 lowest;
	enum { INDEX_NOTHING, INDEX_OUTER, INDEX_ALL } depth;
	VECTOR(struct dwarf_function) functions;
	range_vector function_ranges;
	VECTOR(struct inlined_call) calls;
	range_vector call_ranges;
};

void function_index_deinit(struct function_index *index);
/* Valid until the next search; or NULL. */
struct dwarf_function *function_index_find(struct function_index *index, u64 address);
/* The innermost call at the address, as a position in `calls`; or NO_CALL. */
u32 function_index_call(struct function_index *index, struct dwarf_function *function, u64 address);
