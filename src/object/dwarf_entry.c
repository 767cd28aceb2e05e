/* Abbreviations and forms: reading an entry, or getting past it quickly. */
#include <dwarf.h>

#include "object/dwarf_unit.h"

#define LONGEST_ABBREVIATION 2048
#define VARIES (-1)

static enum dwarf_field field_of(u64 attribute)
{
	static const struct {
		u16 attribute;
		u8 field;
	} extensions[] = {
		{ DW_AT_MIPS_linkage_name, FIELD_LINKAGE_NAME },
		{ DW_AT_GNU_addr_base, FIELD_ADDR_BASE },
		{ DW_AT_GNU_ranges_base, FIELD_SPLIT_RANGES_BASE },
		{ DW_AT_GNU_dwo_name, FIELD_SPLIT_NAME },
		{ DW_AT_GNU_dwo_id, FIELD_SPLIT_ID },
	};
	/* One more than the field, so that 0 can mean none. */
	static const u8 standard[] = {
		[DW_AT_sibling] = 1 + FIELD_SIBLING,
		[DW_AT_name] = 1 + FIELD_NAME,
		[DW_AT_linkage_name] = 1 + FIELD_LINKAGE_NAME,
		[DW_AT_low_pc] = 1 + FIELD_LOW_PC,
		[DW_AT_high_pc] = 1 + FIELD_HIGH_PC,
		[DW_AT_ranges] = 1 + FIELD_RANGES,
		[DW_AT_abstract_origin] = 1 + FIELD_ORIGIN,
		[DW_AT_specification] = 1 + FIELD_ORIGIN,
		[DW_AT_call_file] = 1 + FIELD_CALL_FILE,
		[DW_AT_call_line] = 1 + FIELD_CALL_LINE,
		[DW_AT_artificial] = 1 + FIELD_ARTIFICIAL,
		[DW_AT_declaration] = 1 + FIELD_DECLARATION,
		[DW_AT_object_pointer] = 1 + FIELD_OBJECT_POINTER,
		[DW_AT_language] = 1 + FIELD_LANGUAGE,
		[DW_AT_stmt_list] = 1 + FIELD_LINES,
		[DW_AT_comp_dir] = 1 + FIELD_FOLDER,
		[DW_AT_str_offsets_base] = 1 + FIELD_STR_OFFSETS_BASE,
		[DW_AT_addr_base] = 1 + FIELD_ADDR_BASE,
		[DW_AT_rnglists_base] = 1 + FIELD_RNGLISTS_BASE,
		[DW_AT_dwo_name] = 1 + FIELD_SPLIT_NAME,
	};
	if (attribute < ARRAY_SIZE(standard))
		return standard[attribute] ? standard[attribute] - 1 : FIELD_OTHER;
	for (size_t i = 0; i < ARRAY_SIZE(extensions); i++)
		if (extensions[i].attribute == attribute)
			return extensions[i].field;
	return FIELD_OTHER;
}

static inline int size_of_form(struct dwarf_encoding encoding, u64 form)
{
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_data1:
	case DW_FORM_ref1:
	case DW_FORM_flag:
	case DW_FORM_strx1:
	case DW_FORM_addrx1:
		return 1;
	case DW_FORM_data2:
	case DW_FORM_ref2:
	case DW_FORM_strx2:
	case DW_FORM_addrx2:
		return 2;
	case DW_FORM_strx3:
	case DW_FORM_addrx3:
		return 3;
	case DW_FORM_data4:
	case DW_FORM_ref4:
	case DW_FORM_ref_sup4:
	case DW_FORM_strx4:
	case DW_FORM_addrx4:
		return 4;
	case DW_FORM_data8:
	case DW_FORM_ref8:
	case DW_FORM_ref_sig8:
	case DW_FORM_ref_sup8:
		return 8;
	case DW_FORM_data16:
		return 16;
	case DW_FORM_addr:
		return encoding.address_size;
	case DW_FORM_ref_addr:
		return encoding.version == 2 ? encoding.address_size : encoding.offset_size;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_sec_offset:
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
		return encoding.offset_size;
	default:
		return VARIES;
	}
}

static inline u64 read_number(struct cursor *cursor, int size)
{
	switch (size) {
	case 0:
		return 1;
	case 1:
		return cursor_u8(cursor);
	case 2:
		return cursor_u16(cursor);
	case 3: {
		u64 low = cursor_u16(cursor);
		return low | (u64)cursor_u8(cursor) << 16;
	}
	case 4:
		return cursor_u32(cursor);
	case 8:
		return cursor_u64(cursor);
	default:
		cursor_take(cursor, size);
		return 0;
	}
}

static inline void read_varying(struct cursor *cursor, struct dwarf_value *value)
{
	switch (value->form) {
	case DW_FORM_string:
		value->text = cursor_text(cursor);
		break;
	case DW_FORM_sdata:
		value->number = cursor_sleb(cursor);
		break;
	case DW_FORM_udata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_addr_index:
	case DW_FORM_GNU_str_index:
		value->number = cursor_uleb(cursor);
		break;
	case DW_FORM_block:
	case DW_FORM_exprloc:
		cursor_take(cursor, cursor_uleb(cursor));
		break;
	case DW_FORM_block1:
		cursor_take(cursor, cursor_u8(cursor));
		break;
	case DW_FORM_block2:
		cursor_take(cursor, cursor_u16(cursor));
		break;
	case DW_FORM_block4:
		cursor_take(cursor, cursor_u32(cursor));
		break;
	default:
		cursor_fail(cursor);
	}
}

static inline struct dwarf_value read_value(struct dwarf_encoding encoding, struct cursor *cursor,
					    u64 form)
{
	if (UNLIKELY(form == DW_FORM_indirect))
		form = cursor_uleb(cursor);
	struct dwarf_value value = { .form = form };
	int size = size_of_form(encoding, value.form);
	if (size == VARIES)
		read_varying(cursor, &value);
	else
		value.number = read_number(cursor, size);
	return value;
}

struct dwarf_value dwarf_read_value(struct dwarf_encoding encoding, struct cursor *cursor, u64 form)
{
	return read_value(encoding, cursor, form);
}

static void read_attributes(struct dwarf_unit *unit, struct cursor *cursor,
			    struct dwarf_shape *shape)
{
	shape->first_attribute = unit->attributes.count;
	for (;; shape->attribute_count++) {
		u64 name = cursor_uleb(cursor);
		u64 form = cursor_uleb(cursor);
		if (!name && !form)
			return;
		struct dwarf_attribute attribute = { .form = form, .field = field_of(name) };
		if (form == DW_FORM_implicit_const)
			attribute.constant = cursor_sleb(cursor);
		int size = size_of_form(unit->encoding, attribute.form);
		shape->size = (s16)(size == VARIES || shape->size == VARIES ? VARIES :
									      shape->size + size);
		shape->fields |= 1U << attribute.field;
		vector_push(&unit->attributes, attribute);
	}
}

/* Gives its code, or 0 at the end of the table. */
static u64 read_abbreviation(struct dwarf_unit *unit)
{
	struct lazy_section *section = &unit->file->sections[DEBUG_ABBREV];
	struct cursor rest =
		lazy_section_at(section, unit->next_shape_offset, LONGEST_ABBREVIATION);
	struct cursor cursor = cursor_split(&rest, MIN(cursor_left(&rest), LONGEST_ABBREVIATION));
	u64 code = cursor_uleb(&cursor);
	if (!code)
		return 0;
	struct dwarf_shape shape = { .tag = cursor_uleb(&cursor) };
	shape.has_children = cursor_u8(&cursor);
	read_attributes(unit, &cursor, &shape);
	if (cursor.failed || !shape.tag) {
		unit->next_shape_offset = UINT64_MAX;
		return 0;
	}
	unit->next_shape_offset = cursor.at - section->ready.data;
	if (unit->odd_codes.count || code != unit->shapes.count + 1)
		*id_map_insert(&unit->odd_codes, code, NULL) = unit->shapes.count;
	vector_push(&unit->shapes, shape);
	return code;
}

static struct dwarf_shape find_shape(struct dwarf_unit *unit, struct cursor *cursor, u64 code)
{
	const u32 *position = id_map_find(&unit->odd_codes, code);
	if (position)
		return unit->shapes.items[*position];
	for (u64 next; (next = read_abbreviation(unit));)
		if (next == code)
			return *vector_last(&unit->shapes);
	cursor_fail(cursor);
	return (struct dwarf_shape){ 0 };
}

struct dwarf_shape dwarf_next_shape(struct dwarf_unit *unit, struct cursor *cursor)
{
	u64 code = cursor_uleb(cursor);
	if (!code)
		return (struct dwarf_shape){ 0 };
	if (LIKELY(code <= unit->shapes.count && !unit->odd_codes.count))
		return unit->shapes.items[code - 1];
	if (code <= unit->shapes.count - unit->odd_codes.count &&
	    !id_map_find(&unit->odd_codes, code))
		return unit->shapes.items[code - 1];
	return find_shape(unit, cursor, code);
}

void dwarf_read_values(const struct dwarf_unit *unit, struct cursor *cursor,
		       struct dwarf_entry *entry)
{
	for (u32 i = 0; i < entry->shape.attribute_count; i++) {
		const struct dwarf_attribute *attribute =
			&unit->attributes.items[entry->shape.first_attribute + i];
		struct dwarf_value *value = &entry->values[attribute->field];
		*value = read_value(unit->encoding, cursor, attribute->form);
		if (attribute->form == DW_FORM_implicit_const)
			value->number = attribute->constant;
	}
}

void dwarf_skip_values(const struct dwarf_unit *unit, struct cursor *cursor,
		       const struct dwarf_shape *shape)
{
	if (shape->size != VARIES) {
		cursor_take(cursor, shape->size);
		return;
	}
	const struct dwarf_attribute *attributes = &unit->attributes.items[shape->first_attribute];
	for (u32 i = 0; i < shape->attribute_count; i++)
		read_value(unit->encoding, cursor, attributes[i].form);
}

bool dwarf_skip_to_sibling(const struct dwarf_unit *unit, struct cursor *cursor,
			   const struct dwarf_shape *shape)
{
	if (!dwarf_has(shape, FIELD_SIBLING)) {
		dwarf_skip_values(unit, cursor, shape);
		return false;
	}
	struct dwarf_entry entry;
	entry.shape = *shape;
	entry.values[FIELD_SIBLING] = (struct dwarf_value){ 0 };
	dwarf_read_values(unit, cursor, &entry);
	const struct dwarf_value *sibling = &entry.values[FIELD_SIBLING];
	u64 here = dwarf_offset_of(unit, cursor) - unit->offset;
	if (sibling->form == DW_FORM_ref_addr || sibling->number < here)
		return false;
	cursor_take(cursor, sibling->number - here);
	return true;
}

void dwarf_skip_tree(struct dwarf_unit *unit, struct cursor *cursor,
		     const struct dwarf_shape *shape)
{
	struct dwarf_shape next = *shape;
	for (size_t depth = 0; !cursor->failed; next = dwarf_next_shape(unit, cursor)) {
		if (!next.tag)
			depth--;
		else if (!dwarf_skip_to_sibling(unit, cursor, &next))
			depth += next.has_children;
		if (!depth)
			return;
	}
}

struct cursor dwarf_cursor(const struct dwarf_unit *unit, u64 offset)
{
	struct bytes info = { unit->file->sections[DEBUG_INFO].ready.data, unit->end };
	return cursor_at(info, offset >= unit->root_offset ? offset : UINT64_MAX);
}

struct cursor dwarf_read_entry(struct dwarf_place place, struct dwarf_entry *entry)
{
	struct cursor cursor = dwarf_cursor(place.unit, place.offset);
	entry->shape = dwarf_next_shape(place.unit, &cursor);
	dwarf_read_values(place.unit, &cursor, entry);
	if (!entry->shape.tag)
		cursor_fail(&cursor);
	return cursor;
}
