#include "cmd/recent_stretch.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "format/sear_file.h"

/* Each part repeats the names that it uses, and the stretch shrinks by one part at a time. */
#define PART_COUNT 8

void recent_stretch_clear(struct recent_stretch *stretch)
{
	vector_each(fd, &stretch->parts)
		close(*fd);
	stretch->parts.count = 0;
}

void recent_stretch_deinit(struct recent_stretch *stretch)
{
	recent_stretch_clear(stretch);
	vector_deinit(&stretch->parts);
}

u64 recent_stretch_part_size(const struct recent_stretch *stretch)
{
	return stretch->most_bytes / PART_COUNT;
}

u64 recent_stretch_size(const struct recent_stretch *stretch)
{
	u64 size = 0;
	vector_each(fd, &stretch->parts)
		size += file_stamp_of(*fd).size;
	return size;
}

struct error *recent_stretch_begin_part(struct recent_stretch *stretch, int *fd)
{
	int_vector *parts = &stretch->parts;
	while (parts->count > 1 &&
	       recent_stretch_size(stretch) + recent_stretch_part_size(stretch) >
		       stretch->most_bytes) {
		close(parts->items[0]);
		memmove(parts->items, parts->items + 1, --parts->count * sizeof *parts->items);
	}
	*fd = memfd_create("sear-recent", MFD_CLOEXEC);
	if (*fd < 0)
		return error_system(errno, "cannot keep the recording in memory");
	vector_push(parts, *fd);
	return NULL;
}

struct error *recent_stretch_read(const struct recent_stretch *stretch, struct profile *profile,
				  struct sink *sink)
{
	profile->origin = ORIGIN_SEAR;
	vector_each(fd, &stretch->parts) {
		lseek(*fd, 0, SEEK_SET);
		CLEANUP(stream_deinit) struct stream stream;
		stream_init(&stream, *fd, RECENT_STRETCH_NAME);
		TRY(sear_file_read(&stream, &(struct naming_options){ 0 }, profile, sink));
	}
	return NULL;
}
