#include "format/sear/chunk.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define CHECKED_HEADER_SIZE 12
/* A smaller column shares its neighbour's entropy tables. */
#define SMALLEST_SEPARATE_COLUMN 256

static u32 checksum(const void *header, struct bytes stored)
{
	return XXH32(stored.data, stored.size, XXH32(header, CHECKED_HEADER_SIZE, 0));
}

static void write_stored(u32 type, struct bytes stored, size_t expanded_size, struct output *file)
{
	const u32 header[] = { type, stored.size, expanded_size };
	output_bytes(file, header, sizeof header);
	output_u32(file, checksum(header, stored));
	output_bytes(file, stored.data, stored.size);
}

void chunk_write_end(u64 index_offset, struct output *file)
{
	write_stored(CHUNK_END, (struct bytes){ (const u8 *)&index_offset, sizeof index_offset }, 0,
		     file);
}

static bool compress(ZSTD_CCtx *zstd, const struct output *data, ZSTD_EndDirective directive,
		     struct output *stored)
{
	ZSTD_inBuffer in = { data->data, data->size, 0 };
	for (;;) {
		size_t room = ZSTD_compressBound(data->size) + KIB;
		ZSTD_outBuffer out = { output_reserve(stored, room), room, 0 };
		size_t left = ZSTD_compressStream2(zstd, &out, &in, directive);
		stored->size += out.pos;
		if (ZSTD_isError(left))
			return false;
		if (in.pos == in.size && (!left || directive == ZSTD_e_continue))
			return true;
	}
}

struct error *chunk_write(ZSTD_CCtx *zstd, enum chunk_type type, struct output *columns,
			  size_t count, struct output *file)
{
	AUTO_OUTPUT struct output sizes = OUTPUT_IN_MEMORY;
	size_t expanded_size = 0;
	output_uleb(&sizes, count);
	for (size_t i = 0; i < count; i++) {
		output_uleb(&sizes, columns[i].size);
		expanded_size += columns[i].size;
	}
	if (!expanded_size && type != CHUNK_INDEX)
		return NULL;
	expanded_size += sizes.size;
	if (expanded_size > SEAR_LARGEST_CHUNK)
		return error_new("more than %zu MB of new names came at once",
				 SEAR_LARGEST_CHUNK / MIB);
	AUTO_OUTPUT struct output stored = OUTPUT_IN_MEMORY;
	ZSTD_CCtx_setPledgedSrcSize(zstd, expanded_size);
	bool is_good = compress(zstd, &sizes, ZSTD_e_continue, &stored);
	for (size_t i = 0; i < count; i++) {
		bool is_separate = columns[i].size >= SMALLEST_SEPARATE_COLUMN;
		ZSTD_EndDirective directive = is_separate ? ZSTD_e_flush : ZSTD_e_continue;
		is_good = is_good && compress(zstd, &columns[i],
					      i + 1 == count ? ZSTD_e_end : directive, &stored);
		columns[i].size = 0;
	}
	if (!is_good)
		return error_new("zstd could not compress a chunk");
	write_stored(type, (struct bytes){ (const u8 *)stored.data, stored.size }, expanded_size,
		     file);
	return NULL;
}

enum chunk_status chunk_read(struct stream *stream, struct chunk *chunk)
{
	struct bytes bytes = stream_peek(stream, CHUNK_HEADER_SIZE);
	struct cursor header = cursor_at(bytes, 0);
	chunk->type = cursor_u32(&header);
	size_t size = cursor_u32(&header);
	chunk->expanded_size = cursor_u32(&header);
	u32 expected = cursor_u32(&header);
	if (header.failed)
		return bytes.size ? CHUNK_IS_CUT : CHUNK_IS_ABSENT;
	if (size > ZSTD_COMPRESSBOUND(SEAR_LARGEST_CHUNK) ||
	    chunk->expanded_size > SEAR_LARGEST_CHUNK)
		return CHUNK_IS_DAMAGED;
	bytes = stream_peek(stream, CHUNK_HEADER_SIZE + size);
	if (bytes.size < CHUNK_HEADER_SIZE + size)
		return CHUNK_IS_CUT;
	chunk->stored = (struct bytes){ bytes.data + CHUNK_HEADER_SIZE, size };
	stream_consume(stream, CHUNK_HEADER_SIZE + size);
	return checksum(bytes.data, chunk->stored) == expected ? CHUNK_IS_WHOLE : CHUNK_IS_DAMAGED;
}

bool chunk_expand(ZSTD_DCtx *zstd, const struct chunk *chunk, struct output *buffer,
		  struct cursor *columns, size_t count)
{
	char *data = output_reserve(buffer, chunk->expanded_size);
	if (ZSTD_decompressDCtx(zstd, data, chunk->expanded_size, chunk->stored.data,
				chunk->stored.size) != chunk->expanded_size)
		return false;
	struct cursor body = cursor_over(data, chunk->expanded_size);
	u64 stored_count = cursor_uleb(&body);
	struct cursor sizes = body;
	for (u64 i = 0; i < stored_count && !body.failed; i++)
		cursor_uleb(&body);
	for (size_t i = 0; i < count; i++)
		columns[i] = cursor_split(&body, i < stored_count ? cursor_uleb(&sizes) : 0);
	return !body.failed;
}
