/* What a write to a file changes, and a rename or an unlink does not. */
#pragma once

#include <sys/stat.h>

#include "base/types.h"

/* Zeroed, it is unknown. */
struct file_stamp {
	u64 size;
	u64 modified; /* nanoseconds */
};

static inline struct file_stamp file_stamp_of(int fd)
{
	struct stat status;
	if (fd < 0 || fstat(fd, &status) < 0)
		return (struct file_stamp){ 0 };
	return (struct file_stamp){ status.st_size, (u64)status.st_mtim.tv_sec * NS_PER_SECOND +
							    status.st_mtim.tv_nsec };
}
