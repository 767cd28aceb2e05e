#include "base/stream.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/machine_memory.h"

#define FIRST_CAPACITY (256 * KIB)
#define TOO_LARGE_TO_HOLD (-1)

void stream_init(struct stream *stream, int fd, const char *name)
{
	struct stat status;
	*stream = (struct stream){
		.fd = fd,
		.name = name,
		.is_file = fstat(fd, &status) == 0 && S_ISREG(status.st_mode),
		.buffer = allocate(FIRST_CAPACITY),
		.capacity = FIRST_CAPACITY,
	};
}

void stream_deinit(struct stream *stream)
{
	free(stream->buffer);
	stream->buffer = NULL;
}

static void grow(struct stream *stream)
{
	u64 most = machine_memory() / 2;
	u64 capacity = MIN(UINT64_C(2) * stream->capacity, most);
	if (capacity <= stream->capacity || capacity > SIZE_MAX / 2) {
		stream->failure = TOO_LARGE_TO_HOLD;
		return;
	}
	stream->buffer = reallocate(stream->buffer, capacity, 1);
	stream->capacity = capacity;
}

static void make_room(struct stream *stream)
{
	if (stream->start) {
		memmove(stream->buffer, stream->buffer + stream->start,
			stream->end - stream->start);
		stream->end -= stream->start;
		stream->start = 0;
	} else if (stream->end == stream->capacity) {
		grow(stream);
	}
}

struct bytes stream_peek(struct stream *stream, size_t size)
{
	while (stream->end - stream->start < size && !stream->failure) {
		make_room(stream);
		ssize_t count = read(stream->fd, stream->buffer + stream->end,
				     stream->capacity - stream->end);
		if (count == 0)
			break;
		if (count > 0)
			stream->end += count;
		else if (errno != EINTR)
			stream->failure = errno;
	}
	return (struct bytes){ stream->buffer + stream->start, stream->end - stream->start };
}

void stream_consume(struct stream *stream, size_t size)
{
	stream->start += size;
	stream->position += size;
}

struct error *stream_error(const struct stream *stream)
{
	if (stream->failure == TOO_LARGE_TO_HOLD)
		return error_hint(
			error_new("cannot read %s: over %zu MB of it would have to be held "
				  "in memory, which is half of all",
				  stream->name, stream->capacity / MIB),
			"a perf.data that is piped or gzipped is held whole: "
			"save it as a plain file first");
	return stream->failure ? error_system(stream->failure, "cannot read %s", stream->name) :
				 NULL;
}
