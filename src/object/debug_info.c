#include "object/debug_info.h"

#include "base/text.h"
#include "object/dwarf_functions.h"
#include "object/dwarf_lines.h"
#include "object/dwarf_names.h"
#include "object/dwarf_split.h"

/* A unit that holds an address that was asked for. */
struct compilation {
	struct line_table lines;
	struct function_index functions;
};

struct dwarf {
	struct dwarf_file *file, *shared;
	struct split_files split;
	bool no_inline;
	u64 lowest; /* the lowest address of any code */
	range_vector unit_ranges; /* owned by units' offsets */
	bool has_all_units;
	struct pointer_map compilations; /* by offset */
	struct string_pool texts;
	struct dwarf_namer namer;
};

static u64 lowest_code(const struct elf_file *file)
{
	u64 lowest = UINT64_MAX;
	vector_each(section, &file->sections)
		if (section->flags & SHF_EXECINSTR && section->size)
			lowest = MIN(lowest, section->address);
	return lowest == UINT64_MAX ? 1 : MAX(lowest, 1);
}

static void read_address_table(struct dwarf *dwarf)
{
	struct lazy_section *section = &dwarf->file->sections[DEBUG_ARANGES];
	lazy_section_inflate(section, section->size);
	for (u64 offset = 0;;) {
		u8 offset_size;
		struct cursor set = dwarf_block_at(section, offset, &offset_size);
		if (set.failed)
			break;
		const u8 *first = section->ready.data + offset;
		offset = set.end - section->ready.data;
		cursor_u16(&set);
		u64 unit = cursor_word(&set, offset_size);
		u8 size = cursor_u8(&set);
		if (cursor_u8(&set) || (size != 4 && size != 8))
			continue;
		cursor_take(&set, align_up(set.at - first, (u64)2 * size) - (set.at - first));
		while (cursor_left(&set)) {
			u64 start = cursor_word(&set, size);
			u64 end = start + cursor_word(&set, size);
			if (start >= dwarf->lowest && start < end)
				vector_push(&dwarf->unit_ranges,
					    (struct code_range){ start, end, unit });
		}
	}
	ranges_sort(&dwarf->unit_ranges);
}

/* Clang writes no .debug_aranges, so a program may have it for some of its units or for none. */
static void add_unlisted_units(struct dwarf *dwarf)
{
	struct id_map listed = { 0 };
	vector_each(range, &dwarf->unit_ranges)
		id_map_insert(&listed, range->owner, NULL);
	struct lazy_section *info = &dwarf->file->sections[DEBUG_INFO];
	lazy_section_inflate(info, info->size);
	for (u64 offset = 0, end; (end = dwarf_unit_end(dwarf->file, offset)); offset = end) {
		struct dwarf_unit *unit = id_map_find(&listed, offset) ?
						  NULL :
						  dwarf_unit_at(dwarf->file, offset, NULL);
		if (unit)
			dwarf_add_ranges(unit, &unit->root, dwarf->lowest, offset,
					 &dwarf->unit_ranges);
	}
	id_map_deinit(&listed);
	ranges_sort(&dwarf->unit_ranges);
	dwarf->has_all_units = true;
}

struct dwarf *dwarf_create(const struct dwarf_spec *spec)
{
	struct dwarf *dwarf = NEW(struct dwarf);
	dwarf->file = dwarf_file_create(spec->file, "");
	/* Nearly every profile needs this one file, so it alone is worth a place in the cache. */
	if (text_starts_with(path_base(spec->binary_path), "libc.so"))
		dwarf_file_keep(dwarf->file, "libc", &spec->file->build_id);
	struct elf_file *shared = find_shared_debug_file(&spec->scope, spec->path, spec->file);
	if (shared) {
		dwarf->file->shared = dwarf->shared = dwarf_file_create(shared, "");
		dwarf->shared->owned_elf = shared;
	}
	dwarf->split = (struct split_files){ spec->scope, spec->binary_path, spec->path };
	dwarf->no_inline = spec->options->no_inline;
	dwarf->lowest = lowest_code(spec->file);
	string_pool_init(&dwarf->texts);
	dwarf->namer = (struct dwarf_namer){ &dwarf->texts, spec->options->no_demangle };
	read_address_table(dwarf);
	return dwarf;
}

void dwarf_destroy(struct dwarf *dwarf)
{
	if (!dwarf)
		return;
	hash_map_each(entry, &dwarf->compilations) {
		struct compilation *compilation = entry->value;
		line_table_deinit(&compilation->lines);
		function_index_deinit(&compilation->functions);
		free(compilation);
	}
	pointer_map_deinit(&dwarf->compilations);
	dwarf_namer_deinit(&dwarf->namer);
	string_pool_deinit(&dwarf->texts);
	vector_deinit(&dwarf->unit_ranges);
	split_files_deinit(&dwarf->split);
	dwarf_file_destroy(dwarf->shared);
	dwarf_file_destroy(dwarf->file);
	free(dwarf);
}

static struct compilation *compilation_at(struct dwarf *dwarf, u64 offset)
{
	struct dwarf_unit *unit = dwarf_unit_at(dwarf->file, offset, NULL);
	if (!unit)
		return NULL;
	void **slot = pointer_map_insert(&dwarf->compilations, offset, NULL);
	if (*slot)
		return *slot;
	struct compilation *compilation = *slot = NEW(struct compilation);
	line_table_read(&compilation->lines, unit, dwarf->lowest);
	struct dwarf_unit *split = dwarf_has(&unit->root.shape, FIELD_SPLIT_NAME) ?
					   split_unit_of(&dwarf->split, unit) :
					   NULL;
	compilation->functions = (struct function_index){ split ? split : unit, dwarf->lowest };
	return compilation;
}

void dwarf_expect(struct dwarf *dwarf, const u64 *addresses, size_t count)
{
	const struct code_range *last = NULL;
	for (size_t i = 0; i < count; i++) {
		const struct code_range *range = ranges_find(&dwarf->unit_ranges, addresses[i]);
		if (range && (!last || range->owner > last->owner))
			last = range;
	}
	if (last)
		compilation_at(dwarf, last->owner);
}

static struct compilation *compilation_around(struct dwarf *dwarf, u64 address)
{
	const struct code_range *range = ranges_find(&dwarf->unit_ranges, address);
	if (!range && !dwarf->has_all_units) {
		add_unlisted_units(dwarf);
		range = ranges_find(&dwarf->unit_ranges, address);
	}
	return range ? compilation_at(dwarf, range->owner) : NULL;
}

static struct source_location location_in(struct dwarf *dwarf, struct compilation *compilation,
					  u32 file, u32 line)
{
	const char *path = line_table_path(&compilation->lines, file, &dwarf->texts);
	return (struct source_location){ .file = path, .line = path ? line : 0 };
}

void dwarf_locate(struct dwarf *dwarf, u64 address, bool wants_name, location_vector *locations)
{
	struct compilation *compilation = compilation_around(dwarf, address);
	if (!compilation)
		return;
	const struct line_row *row = line_table_find(&compilation->lines, address);
	struct source_location location =
		row ? location_in(dwarf, compilation, row->file, row->line) :
		      (struct source_location){ 0 };
	struct function_index *index = &compilation->functions;
	struct dwarf_function *function = function_index_find(index, address);
	const u64 language = dwarf_number(&index->unit->root, FIELD_LANGUAGE);
	u32 position = function ? function_index_call(index, function, address) : NO_CALL;
	while (position != NO_CALL) {
		const struct inlined_call *call = &index->calls.items[position];
		struct dwarf_name name = { 0 };
		if (!dwarf->no_inline)
			name = dwarf_name_of(&dwarf->namer, call->callee, language);
		if (name.text && !name.is_wrapper)
			vector_push(locations, (struct source_location){ name.text, location.file,
									 location.line, true });
		location = location_in(dwarf, compilation, call->file, call->line);
		position = call->caller;
	}
	if (function && wants_name) {
		struct dwarf_place place = { index->unit, function->offset };
		location.function = dwarf_name_of(&dwarf->namer, place, language).text;
	}
	vector_push(locations, location);
}
