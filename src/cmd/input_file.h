/* One input, opened and told by its content. Most commands want input_read() instead. */
#pragma once

#include <signal.h>

#include "cmd/input.h"
#include "format/perf/source.h"
#include "format/text/text_file.h"

struct input_file {
	const char *name; /* for messages */
	enum profile_origin kind;
	struct stream *stream; /* unpacked, if the file is gzipped */
	/* Only for ORIGIN_PERF_DATA. Take records from one of them, not from both. */
	struct perf_file perf;
	struct source *source;
	bool only_fields; /* may be set after opening, as in struct input_options */

	struct text_shape text;
	char *folder; /* of perf's directory form */
	int fd;
	struct stream stored, unpacked;
	struct gunzip *gunzip;
	bool outlasts_interrupt;
	struct sigaction on_interrupt; /* as it was before */
};

/* The paths that the options name, or the default, with each folder of recordings listed. */
MUST_USE struct error *input_list(const struct input_options *options, text_vector *paths);
/* Which of a folder's files are read as one recording, and for qsort(), in what order. */
bool input_is_merged(const char *name);
int input_compare_names(const void *a, const void *b);
/* Whether it is a folder that holds one recording, as `perf record --threads` leaves. */
bool input_is_directory_form(const char *path);
/* False only if the file can be read and is of no kind that sear knows. */
bool input_is_profile(const char *path);

/* `path` outlives the file, which must not move, and which needs closing even after an error. */
MUST_USE struct error *input_file_open(struct input_file *file, const char *path);
MUST_USE struct error *input_file_read(struct input_file *file, const struct naming_options *naming,
				       struct profile *profile, struct sink *sink);
MUST_USE struct error *input_file_close(struct input_file *file);
