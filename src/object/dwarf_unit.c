#include "object/dwarf_unit.h"

#include <dwarf.h>

#include "base/search.h"

#define LONG_LENGTH_FOLLOWS 0xffffffff

static const char *const section_names[DEBUG_SECTION_COUNT] = {
	[DEBUG_INFO] = "info",	       [DEBUG_ABBREV] = "abbrev",
	[DEBUG_STR] = "str",	       [DEBUG_STR_OFFSETS] = "str_offsets",
	[DEBUG_RNGLISTS] = "rnglists", [DEBUG_RANGES] = "ranges",
	[DEBUG_ADDR] = "addr",	       [DEBUG_ARANGES] = "aranges",
	[DEBUG_LINE] = "line",	       [DEBUG_LINE_STR] = "line_str",
};

struct dwarf_file *dwarf_file_create(const struct elf_file *elf, const char *suffix)
{
	struct dwarf_file *file = NEW(struct dwarf_file);
	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
		AUTO_FREE char *name = text_format(".debug_%s%s", section_names[i], suffix);
		lazy_section_init(&file->sections[i], elf, name);
	}
	return file;
}

void dwarf_file_keep(struct dwarf_file *file, const char *prefix, const struct build_id *id)
{
	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
		AUTO_FREE char *name = text_format("%s-%s", prefix, section_names[i]);
		lazy_section_keep(&file->sections[i], name, id);
	}
}

static void destroy_unit(struct dwarf_unit *unit)
{
	if (!unit)
		return;
	vector_deinit(&unit->shapes);
	vector_deinit(&unit->attributes);
	id_map_deinit(&unit->odd_codes);
	free(unit);
}

void dwarf_file_destroy(struct dwarf_file *file)
{
	if (!file)
		return;
	hash_map_each(entry, &file->units)
		destroy_unit(entry->value);
	pointer_map_deinit(&file->units);
	vector_deinit(&file->unit_ends);
	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
		lazy_section_deinit(&file->sections[i]);
	elf_file_destroy(file->owned_elf);
	free(file);
}

struct cursor dwarf_block_at(struct lazy_section *section, u64 offset, u8 *offset_size)
{
	struct cursor cursor = lazy_section_at(section, offset, sizeof(u32) + sizeof(u64));
	u64 length = cursor_u32(&cursor);
	*offset_size = length == LONG_LENGTH_FOLLOWS ? 8 : 4;
	if (*offset_size == 8)
		length = cursor_u64(&cursor);
	if (cursor.failed)
		return cursor;
	cursor = lazy_section_at(section, cursor.at - section->ready.data, length);
	return cursor_split(&cursor, length);
}

u64 dwarf_unit_end(struct dwarf_file *file, u64 offset)
{
	u8 offset_size;
	struct cursor unit = dwarf_block_at(&file->sections[DEBUG_INFO], offset, &offset_size);
	return unit.failed ? 0 : (u64)(unit.end - file->sections[DEBUG_INFO].ready.data);
}

static bool read_header(struct dwarf_unit *unit)
{
	struct dwarf_encoding *encoding = &unit->encoding;
	struct lazy_section *info = &unit->file->sections[DEBUG_INFO];
	struct cursor cursor = dwarf_block_at(info, unit->offset, &encoding->offset_size);
	encoding->version = cursor_u16(&cursor);
	u8 type = DW_UT_compile;
	if (encoding->version >= 5) {
		type = cursor_u8(&cursor);
		encoding->address_size = cursor_u8(&cursor);
	}
	unit->next_shape_offset = cursor_word(&cursor, encoding->offset_size);
	if (encoding->version < 5)
		encoding->address_size = cursor_u8(&cursor);
	if (type == DW_UT_skeleton || type == DW_UT_split_compile)
		unit->split_id = cursor_u64(&cursor);
	if (cursor.failed || encoding->version < 2 || encoding->version > 5 || type == DW_UT_type ||
	    type == DW_UT_split_type ||
	    (encoding->address_size != 4 && encoding->address_size != 8))
		return false;
	unit->root_offset = cursor.at - info->ready.data;
	unit->end = cursor.end - info->ready.data;
	return true;
}

/* A split unit's tables begin right after their headers. */
static void set_split_bases(struct dwarf_unit *unit, const struct dwarf_contribution *split)
{
	u64 length_size = unit->encoding.offset_size == 8 ? 12 : 4;
	unit->str_offsets_base =
		split->str_offsets + (unit->encoding.version >= 5 ? length_size + 4 : 0);
	unit->rnglists_base = split->rnglists + length_size + 8;
}

static bool read_root(struct dwarf_unit *unit, const struct dwarf_contribution *split)
{
	if (split)
		unit->next_shape_offset += split->abbrev;
	if (dwarf_read_entry((struct dwarf_place){ unit, unit->root_offset }, &unit->root).failed)
		return false;
	unit->str_offsets_base = dwarf_number(&unit->root, FIELD_STR_OFFSETS_BASE);
	unit->addr_base = dwarf_number(&unit->root, FIELD_ADDR_BASE);
	unit->rnglists_base = dwarf_number(&unit->root, FIELD_RNGLISTS_BASE);
	if (split)
		set_split_bases(unit, split);
	if (!unit->split_id)
		unit->split_id = dwarf_number(&unit->root, FIELD_SPLIT_ID);
	unit->base_address = dwarf_low_pc(unit, &unit->root);
	return true;
}

struct dwarf_unit *dwarf_unit_at(struct dwarf_file *file, u64 offset,
				 const struct dwarf_contribution *split)
{
	void **known = pointer_map_find(&file->units, offset);
	if (known)
		return *known;
	struct dwarf_unit *unit = NEW(struct dwarf_unit);
	unit->file = file;
	unit->offset = offset;
	if (!read_header(unit) || !read_root(unit, split)) {
		destroy_unit(unit);
		unit = NULL;
	}
	*pointer_map_insert(&file->units, offset, NULL) = unit;
	return unit;
}

static struct dwarf_unit *unit_around(struct dwarf_file *file, u64 offset)
{
	u64_vector *ends = &file->unit_ends;
	for (u64 end = ends->count ? *vector_last(ends) : 0; end <= offset;) {
		end = dwarf_unit_end(file, end);
		if (!end)
			return NULL;
		vector_push(ends, end);
	}
	size_t before = count_leading(at, ends->count, ends->items[at] <= offset);
	return dwarf_unit_at(file, before ? ends->items[before - 1] : 0, NULL);
}

struct dwarf_place dwarf_reference(struct dwarf_unit *unit, const struct dwarf_entry *entry,
				   enum dwarf_field field)
{
	if (!dwarf_has(&entry->shape, field))
		return (struct dwarf_place){ 0 };
	u64 offset = entry->values[field].number;
	struct dwarf_file *shared = unit->file->shared;
	switch (entry->values[field].form) {
	case DW_FORM_ref1:
	case DW_FORM_ref2:
	case DW_FORM_ref4:
	case DW_FORM_ref8:
	case DW_FORM_ref_udata:
		return (struct dwarf_place){ unit, unit->offset + offset };
	case DW_FORM_ref_addr:
		return (struct dwarf_place){ unit->skeleton ? NULL :
							      unit_around(unit->file, offset),
					     offset };
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_ref_sup4:
	case DW_FORM_ref_sup8:
		return (struct dwarf_place){ shared ? unit_around(shared, offset) : NULL, offset };
	default:
		return (struct dwarf_place){ 0 };
	}
}
