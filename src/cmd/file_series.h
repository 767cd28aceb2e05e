/* The finished files of a long recording: NAME.TIMESTAMP, as perf names them. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/* Set the first two, and zero the rest. */
struct file_series {
	const char *path;
	u64 most_files; /* 0 for no limit */
	VECTOR(struct series_file) files; /* oldest first; without a limit, only the last */
	u64 last_stamp;
	char *names_path;
};

void file_series_deinit(struct file_series *series);
/* What to give perf_writer_create() as the next file's path, so that it gets a folder of its own.
 */
const char *file_series_names_path(struct file_series *series);
/* Renames a finished file, and removes the oldest if there are too many. */
MUST_USE struct error *file_series_add(struct file_series *series, const char *finished);
/* The name that the last one got. */
const char *file_series_last(const struct file_series *series);
