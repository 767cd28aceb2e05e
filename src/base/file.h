/* Reading and writing files, including those of a target, which are not to be trusted. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

void close_indirect(const int *fd);
#define AUTO_CLOSE CLEANUP(close_indirect)

/* Moves a descriptor out of its variable. */
static inline int file_take(int *fd)
{
	int taken = *fd;
	*fd = -1;
	return taken;
}

/* Returns 0 or an errno. */
int file_write_all(int fd, const void *data, size_t size);
/* Fewer than `size` bytes only at the end of the file; -1 with errno on failure. */
ssize_t file_read_all(int fd, void *data, size_t size);

/* A small file of /proc or /sys without its last newline, to be freed; NULL with errno. */
PRINTF_LIKE(1, 2) char *file_text(const char *path_format, ...);
/* The number that such a file holds, or `fallback`. */
s64 file_number(const char *path, s64 fallback);

/*
 * Opens a regular file for reading, and nothing else: a FIFO or a device is not even opened.
 * With a `root` other than -1, the path and its symbolic links cannot leave that folder.
 * Returns -1 with errno on failure.
 */
int file_open_regular(int root, const char *path);

/* Maps a whole file for reading. If the file then shrinks, the lost part reads as zeros. */
MUST_USE struct error *file_map(int fd, const char *name, struct bytes *contents);
void file_unmap(struct bytes *contents);
