#include "probe/scopes.h"

#include <dwarf.h>
#include <fnmatch.h>

#include "base/text.h"

#define MOST_DEPTH 256

typedef VECTOR(Dwarf_Die) die_list;

/* Starts with `*unit` NULL. A skeleton gives way to its split unit, where that is found. */
static bool next_unit(Dwarf *dwarf, Dwarf_CU **unit, Dwarf_Die *skeleton, Dwarf_Die *contents)
{
	u8 type;
	while (dwarf_get_units(dwarf, *unit, unit, NULL, &type, skeleton, contents) == 0) {
		if (type != DW_UT_skeleton || !contents->addr)
			*contents = *skeleton;
		if (type == DW_UT_compile || type == DW_UT_skeleton)
			return true;
	}
	return false;
}

bool die_is_inlined(Dwarf_Die *function)
{
	return function->addr && dwarf_tag(function) == DW_TAG_inlined_subroutine;
}

static const char *folder_of(Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));
}

/* dwarf_decl_file() takes file 0 for none, but in DWARF 5 that is the unit's own file. */
bool declaration_of(Dwarf_Die *function, struct declaration *declaration)
{
	Dwarf_Attribute attribute;
	Dwarf_Word index;
	Dwarf_Die unit;
	Dwarf_Files *files;
	if (!function->addr ||
	    dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &index) ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL) != 0)
		return false;
	*declaration =
		(struct declaration){ dwarf_diename(function),
				      dwarf_filesrc(files, index, NULL, NULL), folder_of(&unit) };
	return declaration->name && declaration->file &&
	       dwarf_decl_line(function, &declaration->line) == 0;
}

char *source_path(const char *folder, const char *file)
{
	return folder && *file != '/' ? text_format("%s/%s", folder, file) : text_copy(file);
}

bool source_is(const char *folder, const char *file, const char *typed)
{
	if (!text_equal(path_base(file), path_base(typed)))
		return false;
	typed += text_starts_with(typed, "./") ? 2 : 0;
	AUTO_FREE char *path = source_path(folder, file);
	AUTO_FREE char *ending = text_format("/%s", typed);
	return text_equal(path, typed) || text_ends_with(path, ending);
}

static bool may_hold_code(int tag)
{
	return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
	       tag == DW_TAG_lexical_block || tag == DW_TAG_namespace || tag == DW_TAG_class_type ||
	       tag == DW_TAG_structure_type || tag == DW_TAG_module;
}

static bool entry_of(Dwarf_Die *die, u64 *address)
{
	Dwarf_Addr base, start = 0, end;
	bool found =
		dwarf_entrypc(die, &start) == 0 || dwarf_ranges(die, 0, &base, &start, &end) > 0;
	*address = start;
	return found && start;
}

/* GCC splits a function in two, and may then inline the second part back: that is no new call. */
static bool is_own_tail(Dwarf_Die *copy)
{
	Dwarf_Attribute attribute;
	Dwarf_Word call_line, call_column, column;
	int line;
	return dwarf_formudata(dwarf_attr(copy, DW_AT_call_line, &attribute), &call_line) == 0 &&
	       dwarf_formudata(dwarf_attr(copy, DW_AT_call_column, &attribute), &call_column) ==
		       0 &&
	       dwarf_formudata(dwarf_attr_integrate(copy, DW_AT_decl_column, &attribute),
			       &column) == 0 &&
	       dwarf_decl_line(copy, &line) == 0 && call_line == (Dwarf_Word)line &&
	       call_column == column;
}

static void gather_copies(Dwarf_Die *parent, Dwarf_Die *frame, const char *glob, int depth,
			  code_points *points)
{
	Dwarf_Die die;
	for (int end = depth > MOST_DEPTH || dwarf_child(parent, &die); !end;
	     end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		const char *name = tag == DW_TAG_inlined_subroutine ? dwarf_diename(&die) : NULL;
		u64 address;
		if (name && frame && fnmatch(glob, name, 0) == 0 && entry_of(&die, &address) &&
		    !is_own_tail(&die))
			vector_push(points, (struct code_point){ address, die, *frame });
		if (may_hold_code(tag))
			gather_copies(&die, tag == DW_TAG_subprogram ? &die : frame, glob,
				      depth + 1, points);
	}
}

void find_inlined_copies(Dwarf *dwarf, const char *glob, code_points *points)
{
	Dwarf_Die skeleton, contents;
	for (Dwarf_CU *unit = NULL; next_unit(dwarf, &unit, &skeleton, &contents);)
		gather_copies(&contents, NULL, glob, 0, points);
}

/* Appends the functions that hold the address, outermost first. */
static bool gather_holders(Dwarf_Die *parent, u64 address, int depth, die_list *functions)
{
	Dwarf_Die die;
	for (int end = depth > MOST_DEPTH || dwarf_child(parent, &die); !end;
	     end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		if (!may_hold_code(tag))
			continue;
		bool holds = dwarf_haspc(&die, address) == 1;
		if (holds && tag != DW_TAG_lexical_block)
			vector_push(functions, die);
		/* A lambda's code is described inside a function that does not hold it. */
		if (((holds || !functions->count) &&
		     gather_holders(&die, address, depth + 1, functions)) ||
		    holds)
			return true;
	}
	return false;
}

struct code_point find_point(Dwarf *dwarf, u64 address, bool innermost)
{
	AUTO_VECTOR die_list functions = { 0 };
	Dwarf_Die skeleton, contents;
	for (Dwarf_CU *unit = NULL; dwarf && next_unit(dwarf, &unit, &skeleton, &contents);)
		if (dwarf_haspc(&skeleton, address) == 1 &&
		    gather_holders(&contents, address, 0, &functions) && functions.count)
			return (struct code_point){
				address, functions.items[innermost ? functions.count - 1 : 0],
				functions.items[0]
			};
	return (struct code_point){ address };
}

static bool read_row(Dwarf_Line *row, const char *folder, struct source_line *line)
{
	bool ends = true;
	*line = (struct source_line){ row ? dwarf_linesrc(row, NULL, NULL) : NULL, folder };
	return line->file && dwarf_lineno(row, &line->number) == 0 && line->number > 0 &&
	       dwarf_linebeginstatement(row, &line->is_statement) == 0 &&
	       dwarf_lineendsequence(row, &ends) == 0 && !ends;
}

bool find_source_line(struct code_point *point, struct source_line *line)
{
	Dwarf_Die unit;
	return point->frame.addr && dwarf_diecu(&point->frame, &unit, NULL, NULL) &&
	       read_row(dwarf_getsrc_die(&unit, point->address), folder_of(&unit), line);
}

/* An address is often shared with the start of an inlined callee, so the line picks the owner. */
static struct code_point owner_of_line(Dwarf_Die *unit, u64 address, const struct source_line *line)
{
	AUTO_VECTOR die_list functions = { 0 };
	gather_holders(unit, address, 0, &functions);
	struct code_point point = { address, .line = line->number };
	int nearest = 0;
	vector_each(function, &functions) {
		struct declaration declared;
		if (declaration_of(function, &declared) && declared.line <= line->number &&
		    declared.line >= nearest &&
		    text_equal(path_base(declared.file), path_base(line->file))) {
			nearest = declared.line;
			point.function = *function;
			point.frame = functions.items[0];
		}
	}
	return point;
}

static void gather_lines(Dwarf_Die *skeleton, Dwarf_Die *unit, line_test *test, void *context,
			 code_points *points)
{
	Dwarf_Lines *rows;
	size_t count;
	if (dwarf_getsrclines(skeleton, &rows, &count) != 0)
		return;
	const char *folder = folder_of(skeleton);
	size_t first = points->count;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *row = dwarf_onesrcline(rows, i);
		struct source_line line;
		Dwarf_Addr address;
		if (!read_row(row, folder, &line) || !line.is_statement ||
		    dwarf_lineaddr(row, &address) != 0 || !test(context, &line))
			continue;
		struct code_point point = owner_of_line(unit, address, &line);
		bool is_new = point.function.addr != NULL;
		for (size_t seen = first; seen < points->count; seen++)
			is_new &= points->items[seen].line != line.number ||
				  points->items[seen].function.addr != point.function.addr;
		if (is_new)
			vector_push(points, point);
	}
}

void find_lines(Dwarf *dwarf, line_test *test, void *context, code_points *points)
{
	Dwarf_Die skeleton, contents;
	for (Dwarf_CU *unit = NULL; next_unit(dwarf, &unit, &skeleton, &contents);)
		gather_lines(&skeleton, &contents, test, context, points);
}
