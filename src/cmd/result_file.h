/* Where a command's result goes. A file that is there is replaced only by a whole result. */
#pragma once

#include "base/output.h"
#include "base/vector.h"

/* Zeroed, it can be deinitialised. */
struct result_file {
	struct output *out; /* write here */
	struct output file;
	char *path; /* NULL for standard output */
	char *temporary_path; /* NULL when writing in place, as to a device */
	bool is_unlinked; /* nothing is at `temporary_path` */
};

/* NULL and "-" mean `standard`. One of `inputs`, or the default input, is refused. */
MUST_USE struct error *result_file_open(struct result_file *result, const char *path,
					const text_vector *inputs, struct output *standard);
MUST_USE struct error *result_file_finish(struct result_file *result);
/* Removes what was not finished. */
void result_file_deinit(struct result_file *result);
