/* A chunk: a checked header, and numbered columns in one zstd frame. */
#pragma once

#include <zstd.h>

#include "base/cursor.h"
#include "base/output.h"
#include "base/stream.h"
#include "format/sear/layout.h"

#define CHUNK_HEADER_SIZE 16

/* Appends the chunk to `file` and empties the columns. */
MUST_USE struct error *chunk_write(ZSTD_CCtx *zstd, enum chunk_type type, struct output *columns,
				   size_t count, struct output *file);
/* Its body is not compressed, so that it has a fixed size and can be found from the file's end. */
void chunk_write_end(u64 index_offset, struct output *file);

struct chunk {
	u32 type;
	u32 expanded_size;
	struct bytes stored; /* lasts until the stream is next read */
};

enum chunk_status { CHUNK_IS_WHOLE, CHUNK_IS_ABSENT, CHUNK_IS_CUT, CHUNK_IS_DAMAGED };

enum chunk_status chunk_read(struct stream *stream, struct chunk *chunk);
/* The cursors point into `buffer`. Absent columns are empty, and unknown ones are skipped. */
bool chunk_expand(ZSTD_DCtx *zstd, const struct chunk *chunk, struct output *buffer,
		  struct cursor *columns, size_t count);
