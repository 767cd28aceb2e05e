/*
 * The file of a recording. It is created before the target starts, so that a bad path fails early,
 * but takes its name only once the recording runs. A file of that name then becomes NAME.old.
 */
#pragma once

#include "base/error.h"

struct recording_file {
	int fd;
	const char *path; /* for messages */
	char *temporary_path; /* NULL once it has its name, and for a device or a pipe */
};

/* Whether the path stands for standard output, a pipe or a device. */
bool recording_file_is_stream(const char *path);
/* "-" is standard output. `path` outlives the file. */
MUST_USE struct error *recording_file_create(struct recording_file *file, const char *path);
MUST_USE struct error *recording_file_install(struct recording_file *file);
/* Removes a file that never took its name. */
void recording_file_deinit(struct recording_file *file);
