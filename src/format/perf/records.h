/* Cuts the data of a perf.data into records, in the order of the file, and unpacks zstd. */
#pragma once

#include <zstd.h>

#include "base/cursor.h"
#include "base/stream.h"
#include "event/block.h"
#include "format/perf/layout.h"

struct stored_record {
	u32 type;
	/* Its header is in the host's byte order. From a swapped file it is a copy, free to change.
	 */
	struct bytes raw;
	struct bytes payload; /* what follows a few types; lasts until the next record */
	struct block *block; /* holds `raw` until the next record; NULL if the file's bytes do */
};

/* Set `name`, `is_swapped`, and `bytes` or `stream`; zero the rest. */
struct record_reader {
	const char *name;
	bool is_swapped;
	struct cursor bytes;
	struct stream *stream;
	u64 stream_end; /* the position at which its records end; 0: with the stream */

	bool has_ended;
	u64 count;
	struct block *copies;
	ZSTD_DStream *unpacker;
	ZSTD_inBuffer packed;
	bool unpacker_has_more;
	struct block *unpacked;
	size_t unpacked_used;
	u64 packed_bytes, unpacked_records;
};

static inline u16 record_misc(struct bytes raw)
{
	return load_u16(raw.data + offsetof(struct perf_event_header, misc));
}

bool record_reader_next_slowly(struct record_reader *reader, struct stored_record *record);
void record_reader_deinit(struct record_reader *reader);

/* False at the end. Damage is an early end, with a warning. */
static inline bool record_reader_next(struct record_reader *reader, struct stored_record *record)
{
	const u8 *at = reader->bytes.at;
	size_t left = cursor_left(&reader->bytes);
	if (left < RECORD_HEADER_SIZE || reader->is_swapped || reader->unpacker)
		return record_reader_next_slowly(reader, record);
	u32 type = load_u32(at);
	size_t size = load_u16(at + offsetof(struct perf_event_header, size));
	if (UNLIKELY(type - 1 >= TOOL_RECORD_FIRST - 1 || size < RECORD_HEADER_SIZE || size > left))
		return record_reader_next_slowly(reader, record);
	*record = (struct stored_record){ .type = type, .raw = { at, size } };
	reader->bytes.at += size;
	reader->count++;
	return true;
}
