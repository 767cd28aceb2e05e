#include "format/perf/swap.h"

#include "base/cursor.h"
#include "format/perf/layout.h"

/* Swaps the next integer of `size` bytes and returns it; 0 past the end. */
static u64 swap_next(struct cursor *cursor, size_t size)
{
	u8 *field = (u8 *)cursor_take(cursor, size);
	u64 value = 0;
	if (!field)
		return 0;
	for (size_t i = 0; i < size; i++)
		value = value << 8 | field[i];
	memcpy(field, &value, size);
	return value;
}

/* `layout` has a digit for each field's size. */
static void swap_fields(struct cursor *cursor, const char *layout)
{
	for (; *layout; layout++)
		swap_next(cursor, *layout - '0');
}

static void swap_words(struct cursor *cursor, u64 count)
{
	for (; count && !cursor->failed; count--)
		swap_next(cursor, sizeof(u64));
}

/*
 * A big-endian compiler lays bit fields out from the top of the word. `widths` has a digit from 1
 * to 9, or a letter from A (10) on, for each of the first fields; the others are single bits.
 */
static void swap_bit_fields(struct cursor *cursor, const char *widths)
{
	u8 *field = (u8 *)cursor->at;
	u64 stored = swap_next(cursor, sizeof(u64)), value = 0;
	if (cursor->failed)
		return;
	for (unsigned at = 0, width; at < 64; at += width) {
		char letter = *widths ? *widths++ : '1';
		width = letter >= 'A' ? letter - 'A' + 10 : letter - '0';
		value |= (stored << at >> (64 - width)) << at;
	}
	memcpy(field, &value, sizeof value);
}

void swap_attr(struct perf_event_attr *attr)
{
	struct cursor cursor = cursor_over(attr, sizeof *attr);
	swap_fields(&cursor, "448888");
	swap_bit_fields(&cursor, "1111111111111112"); /* precise_ip is the one wider field */
	swap_fields(&cursor, "448888448422448");
}

static const struct event *event_at(const struct decoder *decoder, struct bytes raw, u64 id_offset)
{
	struct cursor id = cursor_at(raw, id_offset);
	const u32 *index = id_map_find(&decoder->event_by_id, __builtin_bswap64(cursor_u64(&id)));
	return &decoder->events->items[index ? *index : 0];
}

static void swap_read_values(struct cursor *cursor, u64 format)
{
	u64 each = 1 + !!(format & PERF_FORMAT_ID) + !!(format & PERF_FORMAT_LOST);
	u64 count = format & PERF_FORMAT_GROUP ? swap_next(cursor, sizeof(u64)) : 1;
	swap_words(cursor, !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
				   !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING));
	swap_words(cursor, MIN(count, UINT16_MAX) * each);
}

/* A format has a line such as "field:pid_t pid;\toffset:8;\tsize:4;\tsigned:1;" for each field. */
static void swap_tracepoint_fields(struct bytes raw, const char *format)
{
	for (const char *line = format; line && (line = strstr(line, "\tfield:")); line++) {
		const char *offset = strstr(line, ";\toffset:");
		const char *size = offset ? strstr(offset, ";\tsize:") : NULL;
		if (!size)
			return;
		struct cursor at = cursor_at(raw, strtoul(offset + strlen(";\toffset:"), NULL, 10));
		struct cursor field =
			cursor_split(&at, strtoul(size + strlen(";\tsize:"), NULL, 10));
		const char *bracket = offset[-1] == ']' ? memrchr(line, '[', offset - line) : NULL;
		size_t count = bracket ? strtoul(bracket + 1, NULL, 10) : 1;
		size_t width = count ? cursor_left(&field) / count : 0;
		while ((width == 2 || width == 4 || width == 8) && cursor_left(&field))
			swap_next(&field, width);
	}
}

static void swap_branches(struct cursor *cursor, const struct perf_event_attr *attr)
{
	u64 count = swap_next(cursor, sizeof(u64));
	swap_words(cursor, !!(attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX));
	for (; count && !cursor->failed; count--) {
		swap_words(cursor, 2);
		swap_bit_fields(cursor, "1111G4243");
	}
}

static void swap_sample(struct cursor *cursor, const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	u64 type = attr->sample_type;
	swap_words(cursor, !!(type & PERF_SAMPLE_IDENTIFIER) + !!(type & PERF_SAMPLE_IP));
	swap_fields(cursor, type & PERF_SAMPLE_TID ? "44" : "");
	swap_words(cursor, __builtin_popcountll(type & (PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
							PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
	swap_fields(cursor, type & PERF_SAMPLE_CPU ? "44" : "");
	swap_words(cursor, !!(type & PERF_SAMPLE_PERIOD));
	if (type & PERF_SAMPLE_READ)
		swap_read_values(cursor, attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		swap_words(cursor, swap_next(cursor, sizeof(u64)));
	if (type & PERF_SAMPLE_RAW)
		swap_tracepoint_fields(cursor_bytes(cursor, swap_next(cursor, sizeof(u32))),
				       event->format);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		swap_branches(cursor, attr);
	if (type & PERF_SAMPLE_REGS_USER && swap_next(cursor, sizeof(u64)))
		swap_words(cursor, __builtin_popcountll(attr->sample_regs_user));
	if (type & PERF_SAMPLE_STACK_USER)
		cursor_take(cursor, swap_next(cursor, sizeof(u64)));
	/* The rest is whole words, but for AUX data, which nothing reads. */
	swap_words(cursor, UINT64_MAX);
}

static void swap_trailer(const struct decoder *decoder, struct bytes raw)
{
	u64 id_offset = decoder->trailer_id_index < 0 ?
				raw.size :
				raw.size - decoder->trailer_id_index * sizeof(u64);
	const struct perf_event_attr *attr = &event_at(decoder, raw, id_offset)->attr;
	u64 words = attr->sample_type & (PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID);
	u64 others =
		attr->sample_type & (PERF_SAMPLE_TID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);
	size_t size = sizeof(u64) * __builtin_popcountll(words | others);
	if (!attr->sample_id_all || RECORD_HEADER_SIZE + size > raw.size)
		return;
	struct cursor cursor = cursor_at(raw, raw.size - size);
	swap_fields(&cursor, others & PERF_SAMPLE_TID ? "44" : "");
	swap_words(&cursor, __builtin_popcountll(words));
	swap_fields(&cursor, others & PERF_SAMPLE_CPU ? "44" : "");
	swap_words(&cursor, UINT64_MAX);
}

void swap_record(const struct decoder *decoder, struct bytes raw)
{
	static const char *const layouts[] = {
		[PERF_RECORD_MMAP] = "44888",
		[PERF_RECORD_LOST] = "88",
		[PERF_RECORD_COMM] = "44",
		[PERF_RECORD_EXIT] = "44448",
		[PERF_RECORD_THROTTLE] = "888",
		[PERF_RECORD_UNTHROTTLE] = "888",
		[PERF_RECORD_FORK] = "44448",
		[PERF_RECORD_READ] = "44",
		[PERF_RECORD_MMAP2] = "44888",
		[PERF_RECORD_AUX] = "888",
		[PERF_RECORD_ITRACE_START] = "44",
		[PERF_RECORD_LOST_SAMPLES] = "8",
		[PERF_RECORD_SWITCH_CPU_WIDE] = "44",
		[PERF_RECORD_NAMESPACES] = "448",
		[PERF_RECORD_KSYMBOL] = "8422",
		[PERF_RECORD_BPF_EVENT] = "224",
		[PERF_RECORD_CGROUP] = "8",
	};
	struct cursor cursor = cursor_over(raw.data, raw.size);
	u32 type = cursor_u32(&cursor);
	u16 misc = cursor_u16(&cursor);
	cursor_u16(&cursor);
	if (type == PERF_RECORD_SAMPLE) {
		u64 id_offset = decoder->sample_id_index < 0 ?
					raw.size :
					RECORD_HEADER_SIZE + decoder->sample_id_index * sizeof(u64);
		swap_sample(&cursor, event_at(decoder, raw, id_offset));
		return;
	}
	if (type < ARRAY_SIZE(layouts) && layouts[type])
		swap_fields(&cursor, layouts[type]);
	if (type == PERF_RECORD_MMAP2) {
		if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
			cursor_take(&cursor, BUILD_ID_FIELD_SIZE);
		else
			swap_fields(&cursor, "4488");
		swap_fields(&cursor, "44");
	}
	swap_trailer(decoder, raw);
}
