/* A source file, by line. */
#pragma once

#include "base/vector.h"

/* Zeroed, it is empty. */
struct source_file {
	char *text;
	u64 hash; /* of its bytes; never 0 */
	u64 modified; /* in seconds */
	u32_vector line_starts;
};

/* False, with errno, unless it is a regular file of at most 16 MB. */
bool source_file_read(struct source_file *file, const char *path);
void source_file_deinit(struct source_file *file);
/* Counted from 1, without its line end; NULL if there is no such line. */
const char *source_file_line(struct source_file *file, u32 line);
