/* Values that lead into other sections: strings, addresses and lists of ranges. */
#include <dwarf.h>

#include "base/search.h"
#include "base/sort.h"
#include "object/dwarf_unit.h"

#define LONGEST_RANGE_ENTRY 32
/* Many entries may share one long list, so that a small file would give endless ranges. */
#define MOST_RANGES ((size_t)1 << 23)
/* Ranges seldom overlap; a search looks back over this many. */
#define MOST_OVERLAPS 8

static u64 word_at(struct lazy_section *section, u64 base, u64 index, u8 size)
{
	struct cursor cursor = lazy_section_at(section, base + index * size, size);
	return cursor_word(&cursor, size);
}

const char *dwarf_value_text(const struct dwarf_unit *unit, const struct dwarf_value *value)
{
	struct lazy_section *sections = unit->file->sections;
	struct dwarf_file *shared = unit->file->shared;
	switch (value->form) {
	case DW_FORM_string:
		return value->text;
	case DW_FORM_strp:
		return lazy_section_text(&sections[DEBUG_STR], value->number);
	case DW_FORM_line_strp:
		return lazy_section_text(&sections[DEBUG_LINE_STR], value->number);
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_strp_alt:
		return shared ? lazy_section_text(&shared->sections[DEBUG_STR], value->number) : "";
	case DW_FORM_strx:
	case DW_FORM_strx1:
	case DW_FORM_strx2:
	case DW_FORM_strx3:
	case DW_FORM_strx4:
	case DW_FORM_GNU_str_index: {
		u8 size = unit->encoding.offset_size;
		struct cursor slot =
			lazy_section_at(&sections[DEBUG_STR_OFFSETS],
					unit->str_offsets_base + value->number * size, size);
		u64 offset = cursor_word(&slot, size);
		return slot.failed ? "" : lazy_section_text(&sections[DEBUG_STR], offset);
	}
	default:
		return "";
	}
}

const char *dwarf_text(const struct dwarf_unit *unit, const struct dwarf_entry *entry,
		       enum dwarf_field field)
{
	return dwarf_has(&entry->shape, field) ? dwarf_value_text(unit, &entry->values[field]) : "";
}

/* Addresses need relocation, so a split unit leaves them with its skeleton. */
static const struct dwarf_unit *linked_unit(const struct dwarf_unit *unit)
{
	return unit->skeleton ? unit->skeleton : unit;
}

static u64 indexed_address(const struct dwarf_unit *unit, u64 index)
{
	unit = linked_unit(unit);
	return word_at(&unit->file->sections[DEBUG_ADDR], unit->addr_base, index,
		       unit->encoding.address_size);
}

static bool is_address(u16 form)
{
	return form == DW_FORM_addr || form == DW_FORM_addrx || form == DW_FORM_GNU_addr_index ||
	       (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

static u64 address_of(const struct dwarf_unit *unit, const struct dwarf_value *value)
{
	return value->form == DW_FORM_addr ? value->number : indexed_address(unit, value->number);
}

u64 dwarf_low_pc(const struct dwarf_unit *unit, const struct dwarf_entry *entry)
{
	if (!dwarf_has(&entry->shape, FIELD_LOW_PC))
		return 0;
	return address_of(unit, &entry->values[FIELD_LOW_PC]);
}

struct range_reader {
	const struct dwarf_unit *unit;
	u64 base;
	bool is_base_discarded;
	u64 lowest, owner;
	range_vector *ranges;
};

static void add_range(struct range_reader *reader, u64 start, u64 end)
{
	if (start >= reader->lowest && start < end && reader->ranges->count < MOST_RANGES)
		vector_push(reader->ranges, (struct code_range){ start, end, reader->owner });
}

static void add_relative_range(struct range_reader *reader, u64 start, u64 end)
{
	if (!reader->is_base_discarded)
		add_range(reader, reader->base + start, reader->base + end);
}

/* Linkers put 0, 1, -1 or -2 for discarded code. Its offsets could reach into code that stayed. */
static void set_base(struct range_reader *reader, u64 base)
{
	u64 highest = reader->unit->encoding.address_size == 8 ? UINT64_MAX : UINT32_MAX;
	reader->base = base;
	reader->is_base_discarded = base < reader->lowest || base >= highest - 1;
}

static void read_old_list(struct range_reader *reader, u64 offset)
{
	const struct dwarf_unit *unit = linked_unit(reader->unit);
	const u8 size = unit->encoding.address_size;
	if (reader->unit->skeleton)
		offset += dwarf_number(&unit->root, FIELD_SPLIT_RANGES_BASE);
	for (;; offset += (u64)2 * size) {
		struct cursor cursor = lazy_section_at(&unit->file->sections[DEBUG_RANGES], offset,
						       LONGEST_RANGE_ENTRY);
		u64 start = cursor_word(&cursor, size);
		u64 end = cursor_word(&cursor, size);
		if (cursor.failed || (!start && !end))
			return;
		if (start != (size == 8 ? UINT64_MAX : UINT32_MAX))
			add_relative_range(reader, start, end);
		else if (end)
			set_base(reader, end);
		else /* back to absolute addresses, or discarded: `lowest` must decide */
			reader->base = reader->is_base_discarded = 0;
	}
}

/* False at the end of the list. */
static bool read_list_entry(struct range_reader *reader, struct cursor *cursor)
{
	const struct dwarf_unit *unit = reader->unit;
	const u8 size = unit->encoding.address_size;
	const u8 kind = cursor_u8(cursor);
	u64 start;
	switch (kind) {
	case DW_RLE_base_addressx:
		set_base(reader, indexed_address(unit, cursor_uleb(cursor)));
		return true;
	case DW_RLE_base_address:
		set_base(reader, cursor_word(cursor, size));
		return true;
	case DW_RLE_offset_pair:
		start = cursor_uleb(cursor);
		add_relative_range(reader, start, cursor_uleb(cursor));
		return true;
	case DW_RLE_startx_endx:
		start = indexed_address(unit, cursor_uleb(cursor));
		add_range(reader, start, indexed_address(unit, cursor_uleb(cursor)));
		return true;
	case DW_RLE_startx_length:
		start = indexed_address(unit, cursor_uleb(cursor));
		add_range(reader, start, start + cursor_uleb(cursor));
		return true;
	case DW_RLE_start_end:
		start = cursor_word(cursor, size);
		add_range(reader, start, cursor_word(cursor, size));
		return true;
	case DW_RLE_start_length:
		start = cursor_word(cursor, size);
		add_range(reader, start, start + cursor_uleb(cursor));
		return true;
	default:
		return false;
	}
}

static void read_list(struct range_reader *reader, const struct dwarf_value *value)
{
	const struct dwarf_unit *unit = reader->unit;
	struct lazy_section *section = &unit->file->sections[DEBUG_RNGLISTS];
	u64 offset = value->number;
	if (value->form == DW_FORM_rnglistx)
		offset = unit->rnglists_base +
			 word_at(section, unit->rnglists_base, offset, unit->encoding.offset_size);
	for (;;) {
		struct cursor cursor = lazy_section_at(section, offset, LONGEST_RANGE_ENTRY);
		if (!read_list_entry(reader, &cursor) || cursor.failed)
			return;
		offset = cursor.at - section->ready.data;
	}
}

void dwarf_add_ranges(const struct dwarf_unit *unit, const struct dwarf_entry *entry, u64 lowest,
		      u64 owner, range_vector *ranges)
{
	struct range_reader reader = { unit,  linked_unit(unit)->base_address, false, lowest, owner,
				       ranges };
	if (dwarf_has(&entry->shape, FIELD_RANGES) && ranges->count < MOST_RANGES) {
		if (unit->encoding.version >= 5)
			read_list(&reader, &entry->values[FIELD_RANGES]);
		else
			read_old_list(&reader, entry->values[FIELD_RANGES].number);
	} else if (dwarf_has(&entry->shape, FIELD_HIGH_PC)) {
		const struct dwarf_value *high = &entry->values[FIELD_HIGH_PC];
		u64 start = dwarf_low_pc(unit, entry);
		add_range(&reader, start,
			  is_address(high->form) ? address_of(unit, high) : start + high->number);
	}
}

void ranges_sort(range_vector *ranges)
{
	if (ranges->count < 2)
		return;
	AUTO_FREE struct keyed *order = reallocate(NULL, ranges->count, sizeof *order);
	for (size_t i = 0; i < ranges->count; i++)
		order[i] = (struct keyed){ ranges->items[i].start, i };
	sort_keyed(order, ranges->count);
	/* Every unit that had a copy of an inline function may claim it. The linker kept the first.
	 */
	range_vector sorted = { 0 };
	vector_reserve(&sorted, ranges->count);
	for (size_t i = 0; i < ranges->count; i++) {
		struct code_range range = ranges->items[order[i].value];
		if (!sorted.count || range.start != vector_last(&sorted)->start ||
		    range.end > vector_last(&sorted)->end)
			vector_push(&sorted, range);
	}
	vector_deinit(ranges);
	*ranges = sorted;
}

const struct code_range *ranges_find(const range_vector *ranges, u64 address)
{
	size_t after = count_leading(at, ranges->count, ranges->items[at].start <= address);
	for (size_t i = after; i-- && after - i <= MOST_OVERLAPS;)
		if (address < ranges->items[i].end)
			return &ranges->items[i];
	return NULL;
}
