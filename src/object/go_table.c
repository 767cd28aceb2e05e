/* Reads one function's record (runtime._func) and its tables of values by address. */
#include "base/search.h"
#include "base/text.h"
#include "object/go_layout.h"

#define FLAG_TOP_FRAME 1
#define FLAG_WRITES_SP 2
#define INLINE_INDEX_TABLE 2
#define INLINE_TREE_DATA 3
#define NO_VALUE (-1)
#define DEEPEST_INLINING 256

struct go_function {
	u64 start, end;
	const char *name;
	u32 sp_table, file_table, line_table, inline_table; /* 0: none */
	u32 first_file;
	u8 flags;
	u64 inline_tree; /* its address, or 0 */
};

static u8 index_field_size(const struct go_table *table)
{
	return table->format == GO_1_16 ? table->word_size : 4;
}

/* The index has a start and an offset for each function, and then the last one's end. */
static u64 index_field(const struct go_table *table, u64 position)
{
	struct cursor cursor = cursor_at(table->functions, position * index_field_size(table));
	return cursor_word(&cursor, index_field_size(table));
}

static u64 start_of(const struct go_table *table, u64 function)
{
	return table->text_start + index_field(table, 2 * function);
}

static u64 read_inline_tree(const struct go_table *table, struct cursor *data)
{
	if (table->format == GO_1_16) {
		cursor_take(data, (table->functions.data - data->at) & (table->word_size - 1));
		cursor_take_array(data, INLINE_TREE_DATA, table->word_size);
		return cursor_word(data, table->word_size);
	}
	cursor_take_array(data, INLINE_TREE_DATA, sizeof(u32));
	u32 offset = cursor_u32(data);
	bool is_known = offset != UINT32_MAX && table->function_data_start;
	return is_known ? table->function_data_start + offset : 0;
}

static bool read_function(const struct go_table *table, u64 index, struct go_function *function)
{
	*function = (struct go_function){ start_of(table, index), start_of(table, index + 1) };
	struct cursor record = cursor_at(table->functions, index_field(table, 2 * index + 1));
	cursor_take(&record, index_field_size(table));
	function->name = text_at(table->names, cursor_u32(&record));
	cursor_take(&record, 2 * sizeof(u32));
	function->sp_table = cursor_u32(&record);
	function->file_table = cursor_u32(&record);
	function->line_table = cursor_u32(&record);
	u32 table_count = cursor_u32(&record);
	function->first_file = cursor_u32(&record);
	if (table->format >= GO_1_20)
		cursor_u32(&record);
	cursor_u8(&record);
	function->flags = cursor_u8(&record);
	cursor_u8(&record);
	u8 data_count = cursor_u8(&record);
	const u8 *tables = cursor_take_array(&record, table_count, sizeof(u32));
	if (tables && table_count > INLINE_INDEX_TABLE && data_count > INLINE_TREE_DATA) {
		function->inline_table = load_u32(tables + INLINE_INDEX_TABLE * sizeof(u32));
		function->inline_tree = read_inline_tree(table, &record);
	}
	return !record.failed && function->name[0];
}

static s32 value_at(const struct go_table *table, const struct go_function *function, u32 offset,
		    u64 address)
{
	struct cursor cursor = cursor_at(table->values, offset);
	u32 value = (u32)NO_VALUE;
	for (u64 end = function->start; offset;) {
		s64 change = cursor_zigzag(&cursor);
		u64 length = cursor_uleb(&cursor);
		if (cursor.failed || (!change && (end != function->start || !length)))
			break;
		value += (u32)change;
		end += length * table->instruction_size;
		if (address < end)
			return (s32)value;
	}
	return NO_VALUE;
}

static bool find_function(const struct go_table *table, u64 address, struct go_function *function)
{
	size_t after = count_leading(at, table->function_count, start_of(table, at) <= address);
	return after && read_function(table, after - 1, function) && address < function->end;
}

/* Go 1.16 has no flags. */
static u8 flags_by_name(const char *name)
{
	if (text_equal(name, "runtime.goexit") || text_equal(name, "runtime.mstart") ||
	    text_equal(name, "runtime.rt0_go"))
		return FLAG_TOP_FRAME;
	static const char *const switchers[] = {
		"runtime.systemstack", "runtime.mcall",	     "runtime.morestack",
		"runtime.gogo",	       "runtime.asmcgocall", "runtime.cgocallback",
		"runtime.nanotime1",   "runtime.walltime1",  "runtime.clone",
	};
	for (size_t i = 0; i < ARRAY_SIZE(switchers); i++)
		if (text_equal(name, switchers[i]))
			return FLAG_WRITES_SP;
	return 0;
}

bool go_table_frame(const struct go_table *table, u64 address, struct go_frame *frame)
{
	struct go_function function;
	if (!find_function(table, address, &function))
		return false;
	s32 delta = value_at(table, &function, function.sp_table, address);
	if (table->format == GO_1_16)
		function.flags |= flags_by_name(function.name);
	*frame = (struct go_frame){ .sp_delta = delta,
				    .is_outermost = function.flags & FLAG_TOP_FRAME,
				    .switches_stack = function.flags & FLAG_WRITES_SP,
				    .name = function.name };
	return delta >= 0;
}

const char *go_table_function(const struct go_table *table, u64 address, u64 *start, u64 *size)
{
	struct go_function function;
	/* C code may lie between Go's functions; only their own bytes have a line. */
	if (!find_function(table, address, &function) ||
	    value_at(table, &function, function.line_table, address) == NO_VALUE)
		return NULL;
	*start = function.start;
	*size = function.end - function.start;
	return function.name;
}

static struct source_location location_at(const struct go_table *table,
					  const struct go_function *function, u64 address)
{
	s32 file = value_at(table, function, function->file_table, address);
	s32 line = value_at(table, function, function->line_table, address);
	if (file < 0 || line < 0)
		return (struct source_location){ 0 };
	struct cursor name =
		cursor_at(table->unit_files, ((u64)function->first_file + file) * sizeof(u32));
	const char *path = text_at(table->file_names, cursor_u32(&name));
	if (name.failed || !*path)
		return (struct source_location){ 0 };
	return (struct source_location){ .file = path, .line = line };
}

/* Gives the callee's name, and an address that has the call's own position. */
static const char *read_inlined_call(const struct go_table *table,
				     const struct go_function *function, u64 *address)
{
	s32 index = value_at(table, function, function->inline_table, *address);
	if (index < 0 || !function->inline_tree)
		return NULL;
	bool is_short = table->format >= GO_1_20;
	struct cursor call = cursor_at(elf_bytes_from(table->file, function->inline_tree),
				       (u64)index * (is_short ? 16 : 20) + (is_short ? 4 : 12));
	u32 name_offset = cursor_u32(&call);
	u64 caller = function->start + cursor_u32(&call);
	const char *name = text_at(table->names, name_offset);
	/* A tree that was looked for in the wrong place gives neither a name's start nor a caller.
	 */
	if (call.failed || !*name || (name_offset && name[-1]) || caller >= function->end ||
	    value_at(table, function, function->inline_table, caller) >= index)
		return NULL;
	*address = caller;
	return name;
}

void go_table_locate(const struct go_table *table, u64 address, location_vector *locations)
{
	struct go_function function;
	if (!find_function(table, address, &function))
		return;
	for (int depth = 0;; depth++) {
		struct source_location location = location_at(table, &function, address);
		const char *callee = depth < DEEPEST_INLINING ?
					     read_inlined_call(table, &function, &address) :
					     NULL;
		location.function = callee ? callee : function.name;
		location.is_inlined = callee != NULL;
		vector_push(locations, location);
		if (!callee)
			return;
	}
}
