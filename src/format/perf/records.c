#include "format/perf/records.h"

#include <zstd_errors.h>

#define LARGEST_RECORD ((size_t)UINT16_MAX)
/* Copied stacks do shrink a thousandfold, so records are counted instead of their bytes. */
#define MOST_RECORDS_PER_BYTE 16
#define MOST_RECORDS_AT_ANY_RATIO 1000000

static bool stop(struct record_reader *reader, const char *why)
{
	if (why)
		warning("%s %s after %" PRIu64 " records: the rest is left out", reader->name, why,
			reader->count);
	reader->has_ended = true;
	reader->bytes.at = reader->bytes.end;
	return false;
}

static struct perf_event_header load_header(const struct record_reader *reader, const u8 *data)
{
	struct perf_event_header header;
	memcpy(&header, data, sizeof header);
	if (reader->is_swapped)
		header = (struct perf_event_header){ __builtin_bswap32(header.type),
						     __builtin_bswap16(header.misc),
						     __builtin_bswap16(header.size) };
	return header;
}

static bool is_plausible(struct perf_event_header header)
{
	return header.type && header.type < RECORD_TYPE_LIMIT && header.size >= RECORD_HEADER_SIZE;
}

static void copy_record(struct record_reader *reader, struct perf_event_header header,
			struct stored_record *record)
{
	u8 *copy = block_append(&reader->copies, header.size);
	memcpy(copy, record->raw.data, header.size);
	memcpy(copy, &header, sizeof header);
	record->raw.data = copy;
	record->block = reader->copies;
}

/* At least `size` bytes, unless the input ends first. */
static struct bytes peek(struct record_reader *reader, u64 size)
{
	if (!reader->stream)
		return (struct bytes){ reader->bytes.at, cursor_left(&reader->bytes) };
	u64 left = reader->stream_end ? reader->stream_end - reader->stream->position : UINT64_MAX;
	if (size >
	    left) /* Only whether anything is left matters, and that need not all be buffered. */
		size = left ? 1 : 0;
	struct bytes ahead = stream_peek(reader->stream, MIN(size, SIZE_MAX));
	ahead.size = MIN(ahead.size, left);
	return ahead;
}

static void consume(struct record_reader *reader, size_t size)
{
	if (reader->stream)
		stream_consume(reader->stream, size);
	else
		reader->bytes.at += size;
}

static u64 load_size(const struct record_reader *reader, struct cursor *body)
{
	u64 size = cursor_u64(body);
	return reader->is_swapped ? __builtin_bswap64(size) : size;
}

static u64 payload_size(const struct record_reader *reader, const struct stored_record *record)
{
	struct cursor body = cursor_at(record->raw, RECORD_HEADER_SIZE);
	if (record->type == TOOL_RECORD_AUXTRACE)
		return load_size(reader, &body);
	if (record->type != TOOL_RECORD_TRACING_DATA)
		return 0;
	u32 size = cursor_u32(&body);
	return reader->is_swapped ? __builtin_bswap32(size) : size;
}

static bool next_stored(struct record_reader *reader, struct stored_record *record)
{
	struct bytes ahead = peek(reader, RECORD_HEADER_SIZE);
	if (ahead.size < RECORD_HEADER_SIZE) {
		bool is_cut = ahead.size ||
			      (reader->unpacked && reader->unpacked_used < reader->unpacked->size);
		return stop(reader, is_cut ? "is cut off" : NULL);
	}
	struct perf_event_header header = load_header(reader, ahead.data);
	if (!is_plausible(header))
		return stop(reader, "holds bytes that are not a record");
	ahead = peek(reader, header.size);
	if (ahead.size < header.size)
		return stop(reader, "is cut off");
	*record = (struct stored_record){ .type = header.type, .raw = { ahead.data, header.size } };
	if (reader->stream || reader->is_swapped)
		copy_record(reader, header, record);
	consume(reader, header.size);

	u64 extra = payload_size(reader, record);
	if (extra) {
		ahead = peek(reader, extra);
		if (ahead.size < extra)
			return stop(reader, "is cut off");
		record->payload = (struct bytes){ ahead.data, extra };
		consume(reader, extra);
	}
	return true;
}

/* All compressed records of a file are one zstd stream, and a record may straddle two of them. */
static void start_unpacking(struct record_reader *reader, const struct stored_record *record)
{
	struct cursor body = cursor_at(record->raw, RECORD_HEADER_SIZE);
	u64 size = record->type == TOOL_RECORD_COMPRESSED2 ? load_size(reader, &body) :
							     cursor_left(&body);
	reader->packed = (ZSTD_inBuffer){ body.at, MIN(size, cursor_left(&body)), 0 };
	reader->packed_bytes += reader->packed.size;
	if (reader->unpacker)
		return;
	reader->unpacker = ZSTD_createDStream();
	if (!reader->unpacker)
		memory_exhausted();
	reader->unpacked = block_create(2 * LARGEST_RECORD);
}

static bool unpack_more(struct record_reader *reader)
{
	if (reader->unpacked_records >
	    MOST_RECORDS_AT_ANY_RATIO + MOST_RECORDS_PER_BYTE * reader->packed_bytes)
		return stop(reader, "expands further than any recording does");
	struct block *block = reader->unpacked;
	if (block->size == block->capacity) {
		reader->unpacked = block_create(2 * LARGEST_RECORD);
		reader->unpacked->size = block->size - reader->unpacked_used;
		memcpy(reader->unpacked->data, block->data + reader->unpacked_used,
		       reader->unpacked->size);
		reader->unpacked_used = 0;
		block_release(block);
		block = reader->unpacked;
	}
	ZSTD_outBuffer room = { block->data, block->capacity, block->size };
	size_t status = ZSTD_decompressStream(reader->unpacker, &room, &reader->packed);
	if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
		memory_exhausted();
	if (ZSTD_isError(status))
		return stop(reader, "has damaged compressed data");
	block->size = room.pos;
	reader->unpacker_has_more = room.pos == room.size;
	return true;
}

static bool next_unpacked(struct record_reader *reader, struct stored_record *record)
{
	for (;;) {
		const u8 *at = reader->unpacked->data + reader->unpacked_used;
		size_t left = reader->unpacked->size - reader->unpacked_used;
		if (left >= RECORD_HEADER_SIZE) {
			struct perf_event_header header = load_header(reader, at);
			if (!is_plausible(header))
				return stop(reader, "has damaged compressed data");
			if (header.size <= left) {
				*record = (struct stored_record){ .type = header.type,
								  .raw = { at, header.size },
								  .block = reader->unpacked };
				/* `copies` may still hold the compressed record: swap in place. */
				memcpy(reader->unpacked->data + reader->unpacked_used, &header,
				       sizeof header);
				reader->unpacked_used += header.size;
				reader->unpacked_records++;
				return true;
			}
		}
		bool has_input = reader->packed.pos < reader->packed.size;
		if (!(has_input || reader->unpacker_has_more) || !unpack_more(reader))
			return false;
	}
}

bool record_reader_next_slowly(struct record_reader *reader, struct stored_record *record)
{
	if (reader->has_ended)
		return false;
	if (!reader->unpacker || !next_unpacked(reader, record)) {
		if (reader->has_ended || !next_stored(reader, record))
			return false;
		if (record->type == TOOL_RECORD_COMPRESSED ||
		    record->type == TOOL_RECORD_COMPRESSED2)
			start_unpacking(reader, record);
	}
	reader->count++;
	return true;
}

void record_reader_deinit(struct record_reader *reader)
{
	block_release(reader->copies);
	block_release(reader->unpacked);
	ZSTD_freeDStream(reader->unpacker);
	*reader = (struct record_reader){ 0 };
}
