/* The layouts are those of the Linux Standard Base (.eh_frame) and DWARF 5, section 6.4. */
#include "object/frame_table.h"

#include <dwarf.h>

#include "base/sort.h"

#define ENCODING_FORMAT 0x0f
#define ENCODING_BASE 0x70

struct frame_table {
	struct frame_table_spec spec;
	/* The header's own sorted table: pairs of s32, relative to the header. */
	const u8 *pairs;
	size_t count;
	/* Or, without one: each entry's start address and offset. */
	VECTOR(struct keyed) index;
};

static u64 read_number(struct cursor *cursor, u8 format, u8 word_size)
{
	switch (format) {
	case DW_EH_PE_absptr:
		return word_size == 4 ? cursor_u32(cursor) : cursor_u64(cursor);
	case DW_EH_PE_uleb128:
		return cursor_uleb(cursor);
	case DW_EH_PE_udata2:
		return cursor_u16(cursor);
	case DW_EH_PE_udata4:
		return cursor_u32(cursor);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(cursor);
	case DW_EH_PE_sleb128:
		return cursor_sleb(cursor);
	case DW_EH_PE_sdata2:
		return (s16)cursor_u16(cursor);
	case DW_EH_PE_sdata4:
		return (s32)cursor_u32(cursor);
	default:
		cursor_fail(cursor);
		return 0;
	}
}

static u64 read_pointer(const struct section *section, struct cursor *cursor, u8 encoding,
			u8 word_size)
{
	if (encoding == DW_EH_PE_omit)
		return 0;
	u64 base = 0;
	if ((encoding & ENCODING_BASE) == DW_EH_PE_pcrel)
		base = section->address + (cursor->at - section->bytes.data);
	else if ((encoding & ENCODING_BASE) == DW_EH_PE_datarel)
		base = section->address;
	u64 pointer = base + read_number(cursor, encoding & ENCODING_FORMAT, word_size);
	return word_size == 4 ? (u32)pointer : pointer;
}

u64 frame_table_pointer(const struct frame_table *table, struct cursor *cursor, u8 encoding)
{
	return read_pointer(&table->spec.frames, cursor, encoding, table->spec.word_size);
}

u64 frame_header_target(const struct section *header, u8 word_size)
{
	struct cursor cursor = cursor_at(header->bytes, 0);
	u8 version = cursor_u8(&cursor);
	u8 encoding = cursor_u8(&cursor);
	cursor_take(&cursor, 2);
	if (cursor.failed || version != 1)
		return 0;
	u64 target = read_pointer(header, &cursor, encoding, word_size);
	return cursor.failed ? 0 : target;
}

/* A CIE or an FDE. */
struct unit {
	struct cursor body;
	bool is_common;
	u64 common_offset; /* of an FDE's CIE */
	u64 next_offset;
};

static bool read_unit(const struct frame_table *table, u64 offset, struct unit *unit)
{
	const struct bytes frames = table->spec.frames.bytes;
	struct cursor cursor = cursor_at(frames, offset);
	u64 length = cursor_u32(&cursor);
	bool is_wide = length == UINT32_MAX;
	unit->body = cursor_split(&cursor, is_wide ? cursor_u64(&cursor) : length);
	if (cursor.failed || !length)
		return false;
	u64 id_offset = unit->body.at - frames.data;
	unit->next_offset = cursor.at - frames.data;
	if (table->spec.is_debug_frame) {
		unit->common_offset = is_wide ? cursor_u64(&unit->body) : cursor_u32(&unit->body);
		unit->is_common = unit->common_offset == (is_wide ? UINT64_MAX : UINT32_MAX);
	} else {
		u32 distance = cursor_u32(&unit->body);
		unit->common_offset = id_offset - distance;
		unit->is_common = distance == 0;
	}
	return !unit->body.failed;
}

static void read_augmentation(const struct frame_table *table, const char *letters,
			      struct cursor data, struct frame_entry *entry)
{
	for (; *letters; letters++) {
		if (*letters == 'R')
			entry->pointer_encoding = cursor_u8(&data);
		else if (*letters == 'S')
			entry->is_signal_frame = true;
		else if (*letters == 'L')
			cursor_u8(&data);
		else if (*letters == 'P' && !data.failed)
			frame_table_pointer(table, &data, cursor_u8(&data));
	}
}

static bool read_common(const struct frame_table *table, u64 offset, struct frame_entry *entry,
			bool *has_data)
{
	struct unit unit;
	if (!read_unit(table, offset, &unit) || !unit.is_common)
		return false;
	struct cursor *body = &unit.body;
	u8 version = cursor_u8(body);
	const char *letters = cursor_text(body);
	if (version >= 4)
		cursor_take(body, 2);
	entry->code_alignment = cursor_uleb(body);
	entry->data_alignment = cursor_sleb(body);
	entry->return_column = version == 1 ? cursor_u8(body) : cursor_uleb(body);
	entry->pointer_encoding = DW_EH_PE_absptr;
	entry->is_signal_frame = *letters == 'S';
	*has_data = *letters == 'z';
	if (*has_data)
		read_augmentation(table, letters + 1, cursor_split(body, cursor_uleb(body)), entry);
	else if (*letters && !entry->is_signal_frame)
		return false;
	entry->common_instructions = cursor_bytes(body, cursor_left(body));
	return !body->failed;
}

static bool read_entry(const struct frame_table *table, struct unit *unit,
		       struct frame_entry *entry)
{
	bool has_data;
	if (unit->is_common || !read_common(table, unit->common_offset, entry, &has_data))
		return false;
	struct cursor *body = &unit->body;
	entry->start = frame_table_pointer(table, body, entry->pointer_encoding);
	entry->size = frame_table_pointer(table, body, entry->pointer_encoding & ENCODING_FORMAT);
	if (has_data)
		cursor_take(body, cursor_uleb(body));
	entry->instructions = cursor_bytes(body, cursor_left(body));
	return !body->failed;
}

static bool use_header(struct frame_table *table)
{
	const struct section *header = &table->spec.header;
	struct cursor cursor = cursor_at(header->bytes, 0);
	const u8 *start = cursor_take(&cursor, 4);
	if (!start || start[0] != 1 || start[3] != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return false;
	read_pointer(header, &cursor, start[1], table->spec.word_size);
	u64 count = read_pointer(header, &cursor, start[2], table->spec.word_size);
	table->pairs = count ? cursor_take_array(&cursor, count, 8) : NULL;
	table->count = count;
	return table->pairs;
}

static void build_index(struct frame_table *table)
{
	struct unit unit;
	for (u64 offset = 0; read_unit(table, offset, &unit); offset = unit.next_offset) {
		struct frame_entry entry;
		/* A linker leaves the entries of discarded functions at address 0. */
		if (read_entry(table, &unit, &entry) && entry.start && entry.size)
			vector_push(&table->index, (struct keyed){ entry.start, offset });
	}
	sort_keyed(table->index.items, table->index.count);
	table->count = table->index.count;
}

struct frame_table *frame_table_create(const struct frame_table_spec *spec)
{
	struct frame_table *table = NEW(struct frame_table);
	table->spec = *spec;
	if (!use_header(table))
		build_index(table);
	if (table->count && spec->frames.bytes.size)
		return table;
	frame_table_destroy(table);
	return NULL;
}

void frame_table_destroy(struct frame_table *table)
{
	if (table)
		vector_deinit(&table->index);
	free(table);
}

static inline u64 header_address(const struct frame_table *table, size_t word)
{
	return table->spec.header.address + (u64)(s32)load_u32(table->pairs + 4 * word);
}

static inline u64 start_of(const struct frame_table *table, size_t index)
{
	return table->pairs ? header_address(table, 2 * index) : table->index.items[index].key;
}

bool frame_table_find(const struct frame_table *table, u64 address, struct frame_entry *entry)
{
	size_t found = 0;
	for (size_t count = table->count; count > 1; count -= count / 2)
		found += start_of(table, found + count / 2) <= address ? count / 2 : 0;
	u64 offset = table->pairs ?
			     header_address(table, 2 * found + 1) - table->spec.frames.address :
			     table->index.items[found].value;
	struct unit unit;
	return read_unit(table, offset, &unit) && read_entry(table, &unit, entry) &&
	       address - entry->start < entry->size;
}
