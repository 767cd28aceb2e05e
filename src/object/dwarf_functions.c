#include "object/dwarf_functions.h"

#include <dwarf.h>

#define DEEPEST_NESTING 1024

void function_index_deinit(struct function_index *index)
{
	vector_deinit(&index->functions);
	vector_deinit(&index->function_ranges);
	vector_deinit(&index->calls);
	vector_deinit(&index->call_ranges);
}

static void add_function(struct function_index *index, struct cursor cursor, u64 offset,
			 const struct dwarf_shape *shape)
{
	struct dwarf_entry entry;
	entry.shape = *shape;
	dwarf_read_values(index->unit, &cursor, &entry);
	size_t before = index->function_ranges.count;
	if (!cursor.failed)
		dwarf_add_ranges(index->unit, &entry, index->lowest, index->functions.count,
				 &index->function_ranges);
	if (index->function_ranges.count > before)
		vector_push(&index->functions, (struct dwarf_function){ .offset = offset });
}

/*
 * Most of a unit describes types, and most functions lie outside any type or function. So the
 * first walk leaps over all that it can, and a second is made only for an address that it missed.
 */
static void walk_unit(struct function_index *index)
{
	struct dwarf_unit *unit = index->unit;
	const bool leaps = index->depth == INDEX_NOTHING;
	bool has_leapt = false;
	index->functions.count = index->function_ranges.count = 0;
	for (struct cursor cursor = dwarf_cursor(unit, unit->root_offset); cursor_left(&cursor);) {
		u64 offset = dwarf_offset_of(unit, &cursor);
		struct dwarf_shape shape = dwarf_next_shape(unit, &cursor);
		if (shape.tag == DW_TAG_subprogram && dwarf_has_code(&shape))
			add_function(index, cursor, offset, &shape);
		if (leaps && shape.has_children && shape.tag != DW_TAG_namespace &&
		    offset != unit->root_offset)
			has_leapt |= dwarf_skip_to_sibling(unit, &cursor, &shape);
		else
			dwarf_skip_values(unit, &cursor, &shape);
	}
	ranges_sort(&index->function_ranges);
	index->depth = has_leapt ? INDEX_OUTER : INDEX_ALL;
}

struct dwarf_function *function_index_find(struct function_index *index, u64 address)
{
	for (;; walk_unit(index)) {
		const struct code_range *range = ranges_find(&index->function_ranges, address);
		if (range)
			return &index->functions.items[range->owner];
		if (index->depth == INDEX_ALL)
			return NULL;
	}
}

static u32 add_call(struct function_index *index, struct cursor *cursor,
		    const struct dwarf_shape *shape, u32 caller)
{
	struct dwarf_entry entry;
	entry.shape = *shape;
	dwarf_read_values(index->unit, cursor, &entry);
	struct inlined_call call = { caller, dwarf_number(&entry, FIELD_CALL_FILE),
				     dwarf_number(&entry, FIELD_CALL_LINE),
				     dwarf_reference(index->unit, &entry, FIELD_ORIGIN) };
	if (!dwarf_has(shape, FIELD_CALL_FILE))
		call.file = UINT32_MAX;
	if (!cursor->failed)
		dwarf_add_ranges(index->unit, &entry, index->lowest, index->calls.count,
				 &index->call_ranges);
	vector_push(&index->calls, call);
	return index->calls.count - 1;
}

static bool is_block(u16 tag)
{
	return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

static void read_calls(struct function_index *index, struct dwarf_function *function)
{
	struct dwarf_unit *unit = index->unit;
	struct dwarf_entry entry;
	struct cursor cursor =
		dwarf_read_entry((struct dwarf_place){ unit, function->offset }, &entry);
	u32 callers[DEEPEST_NESTING];
	callers[0] = NO_CALL;
	function->first_range = index->call_ranges.count;
	for (size_t depth = entry.shape.has_children;
	     depth && depth < DEEPEST_NESTING && !cursor.failed;) {
		struct dwarf_shape shape = dwarf_next_shape(unit, &cursor);
		if (!shape.tag) {
			depth--;
		} else if (shape.tag == DW_TAG_inlined_subroutine) {
			callers[depth] = add_call(index, &cursor, &shape, callers[depth - 1]);
			depth += shape.has_children;
		} else if (is_block(shape.tag) || !shape.has_children) {
			dwarf_skip_values(unit, &cursor, &shape);
			callers[depth] = callers[depth - 1];
			depth += shape.has_children;
		} else {
			dwarf_skip_tree(unit, &cursor, &shape);
		}
	}
	function->range_count = index->call_ranges.count - function->first_range;
	function->has_calls = true;
}

u32 function_index_call(struct function_index *index, struct dwarf_function *function, u64 address)
{
	if (!function->has_calls)
		read_calls(index, function);
	for (size_t i = function->range_count; i--;) {
		const struct code_range *range =
			&index->call_ranges.items[function->first_range + i];
		if (address - range->start < range->end - range->start)
			return range->owner;
	}
	return NO_CALL;
}
