/* DWARF 2 to 5: sections, units, and the few attributes of an entry that naming needs. */
#pragma once

#include "base/hash.h"
#include "object/lazy_section.h"

enum dwarf_section {
	DEBUG_INFO,
	DEBUG_ABBREV,
	DEBUG_STR,
	DEBUG_STR_OFFSETS,
	DEBUG_RNGLISTS,
	DEBUG_RANGES,
	DEBUG_ADDR,
	DEBUG_ARANGES,
	DEBUG_LINE,
	DEBUG_LINE_STR,
	DEBUG_SECTION_COUNT,
};

struct dwarf_file {
	struct elf_file *owned_elf; /* or NULL */
	struct lazy_section sections[DEBUG_SECTION_COUNT];
	struct dwarf_file *shared; /* dwz's common file, or NULL; not owned */
	struct pointer_map units; /* by offset */
	u64_vector unit_ends; /* of the first so many units */
};

enum dwarf_field {
	FIELD_SIBLING,
	FIELD_NAME,
	FIELD_LINKAGE_NAME,
	FIELD_LOW_PC,
	FIELD_HIGH_PC,
	FIELD_RANGES,
	FIELD_ORIGIN, /* the abstract instance or the declaration */
	FIELD_CALL_FILE,
	FIELD_CALL_LINE,
	FIELD_ARTIFICIAL,
	FIELD_DECLARATION,
	FIELD_OBJECT_POINTER,
	FIELD_LANGUAGE,
	FIELD_LINES,
	FIELD_FOLDER,
	FIELD_STR_OFFSETS_BASE,
	FIELD_ADDR_BASE,
	FIELD_RNGLISTS_BASE,
	FIELD_SPLIT_RANGES_BASE,
	FIELD_SPLIT_NAME,
	FIELD_SPLIT_ID,
	FIELD_OTHER,
};

struct dwarf_value {
	u16 form;
	u64 number;
	const char *text; /* of DW_FORM_string */
};

struct dwarf_attribute {
	u16 form;
	u8 field;
	s64 constant;
};

/* An abbreviation: what follows an entry's code. */
struct dwarf_shape {
	u16 tag; /* 0 ends a list of children */
	bool has_children;
	s16 size; /* of all its values, or -1 if that varies */
	u32 fields; /* a bit for each that it has */
	u32 first_attribute, attribute_count;
};

struct dwarf_entry {
	struct dwarf_shape shape;
	struct dwarf_value values[FIELD_OTHER + 1]; /* only those in shape.fields are set */
};

struct dwarf_encoding {
	u16 version;
	u8 address_size, offset_size;
};

struct dwarf_unit {
	struct dwarf_file *file;
	struct dwarf_encoding encoding;
	u64 offset, root_offset, end; /* in .debug_info */
	struct dwarf_entry root;
	u64 split_id;
	u64 base_address, str_offsets_base, addr_base, rnglists_base;
	struct dwarf_unit *skeleton; /* of a split unit; else NULL */

	/* Abbreviations are read only as far as the codes that turn up. */
	u64 next_shape_offset;
	VECTOR(struct dwarf_shape) shapes;
	struct id_map odd_codes; /* those that are not their shape's position, counted from 1 */
	VECTOR(struct dwarf_attribute) attributes;
};

/* An entry in any unit; `unit` is NULL for none. */
struct dwarf_place {
	struct dwarf_unit *unit;
	u64 offset;
};

/* Where a unit's parts begin in a .dwp package; zeros anywhere else. */
struct dwarf_contribution {
	u64 abbrev, str_offsets, rnglists;
};

/* ---- dwarf_unit.c ---- */

/* `suffix` follows each section's name: "" or ".dwo". */
struct dwarf_file *dwarf_file_create(const struct elf_file *elf, const char *suffix);
/* Keeps its inflated sections between runs, in the cache's files "PREFIX-info" and so on. */
void dwarf_file_keep(struct dwarf_file *file, const char *prefix, const struct build_id *id);
void dwarf_file_destroy(struct dwarf_file *file);
/* Reads the length that begins a unit or table, and gives what it covers. Sets `offset_size`. */
struct cursor dwarf_block_at(struct lazy_section *section, u64 offset, u8 *offset_size);
/* Where the unit after the one at `offset` begins; 0 if there is no unit at `offset`. */
u64 dwarf_unit_end(struct dwarf_file *file, u64 offset);
/* NULL if it cannot be read. `split` is NULL unless the file is a .dwo or .dwp. */
struct dwarf_unit *dwarf_unit_at(struct dwarf_file *file, u64 offset,
				 const struct dwarf_contribution *split);
struct dwarf_place dwarf_reference(struct dwarf_unit *unit, const struct dwarf_entry *entry,
				   enum dwarf_field field);

/* ---- dwarf_entry.c ---- */

/* From this offset to the end of the unit. */
struct cursor dwarf_cursor(const struct dwarf_unit *unit, u64 offset);
/* Reads an entry's code. One of the next two functions must follow. Its tag is 0 on failure. */
struct dwarf_shape dwarf_next_shape(struct dwarf_unit *unit, struct cursor *cursor);
void dwarf_read_values(const struct dwarf_unit *unit, struct cursor *cursor,
		       struct dwarf_entry *entry);
void dwarf_skip_values(const struct dwarf_unit *unit, struct cursor *cursor,
		       const struct dwarf_shape *shape);
/* Skips the values, and the children too if the entry says where they end. True if it did. */
bool dwarf_skip_to_sibling(const struct dwarf_unit *unit, struct cursor *cursor,
			   const struct dwarf_shape *shape);
/* Skips the values and the children. */
void dwarf_skip_tree(struct dwarf_unit *unit, struct cursor *cursor,
		     const struct dwarf_shape *shape);
/* Gives a cursor at its first child, which has failed if there is no entry. */
struct cursor dwarf_read_entry(struct dwarf_place place, struct dwarf_entry *entry);
struct dwarf_value dwarf_read_value(struct dwarf_encoding encoding, struct cursor *cursor,
				    u64 form);

/* ---- dwarf_value.c ---- */

/* "" if it is not a string or cannot be read. */
const char *dwarf_value_text(const struct dwarf_unit *unit, const struct dwarf_value *value);
const char *dwarf_text(const struct dwarf_unit *unit, const struct dwarf_entry *entry,
		       enum dwarf_field field);
u64 dwarf_low_pc(const struct dwarf_unit *unit, const struct dwarf_entry *entry);

struct code_range {
	u64 start, end;
	u64 owner; /* the caller's */
};

typedef VECTOR(struct code_range) range_vector;

/* Pushes the entry's ranges. Those below `lowest` are of code that the linker threw away. */
void dwarf_add_ranges(const struct dwarf_unit *unit, const struct dwarf_entry *entry, u64 lowest,
		      u64 owner, range_vector *ranges);
void ranges_sort(range_vector *ranges);
/* In sorted ranges; NULL if none holds it. */
const struct code_range *ranges_find(const range_vector *ranges, u64 address);

static inline u64 dwarf_offset_of(const struct dwarf_unit *unit, const struct cursor *cursor)
{
	return cursor->at - unit->file->sections[DEBUG_INFO].ready.data;
}

static inline bool dwarf_has(const struct dwarf_shape *shape, enum dwarf_field field)
{
	return shape->fields >> field & 1;
}

static inline bool dwarf_has_code(const struct dwarf_shape *shape)
{
	return dwarf_has(shape, FIELD_HIGH_PC) || dwarf_has(shape, FIELD_RANGES);
}

/* 0 if the entry lacks it. */
static inline u64 dwarf_number(const struct dwarf_entry *entry, enum dwarf_field field)
{
	return dwarf_has(&entry->shape, field) ? entry->values[field].number : 0;
}
