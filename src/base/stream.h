/* Input that is read once from start to end, from a file or a pipe, with a look ahead. */
#pragma once

#include "base/error.h"

struct stream {
	int fd; /* not owned */
	const char *name; /* for messages */
	bool is_file; /* a regular file, which may be mapped instead */
	u64 position; /* of the next byte */
	int failure; /* errno of a failed read */
	u8 *buffer;
	size_t start, end, capacity;
};

void stream_init(struct stream *stream, int fd, const char *name);
void stream_deinit(struct stream *stream);
/*
 * All that is buffered, after reading until that is at least `size` bytes or the input ends.
 * Valid until the next peek. The buffer grows with the bytes that arrive, not with `size`.
 */
struct bytes stream_peek(struct stream *stream, size_t size);
/* At most what the last peek gave. */
void stream_consume(struct stream *stream, size_t size);
/* NULL unless a read failed. */
MUST_USE struct error *stream_error(const struct stream *stream);
