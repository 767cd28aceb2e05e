/* The recordings on disk that `sear serve` was given: one, a pair, or those of a folder. */
#pragma once

#include "cmd/input.h"
#include "view/web/server.h"

struct opened_recording {
	char *identity; /* changes when a file does */
	struct browsed *browsed;
};

/* Zeroed, it can be deinitialised. */
struct served_files {
	struct catalogue catalogue;
	const struct input_options *input;
	const char *folder;
	struct opened_recording opened[3]; /* the last used comes first */
};

/* Reads `input`'s paths at once, and `before` to compare with unless it is NULL. */
MUST_USE struct error *served_files_read(struct served_files *files,
					 const struct input_options *input, const char *before);
/* Files are read when they are asked for, with `input`'s naming. Both outlive `files`. */
MUST_USE struct error *served_files_offer(struct served_files *files,
					  const struct input_options *input, const char *folder);
void served_files_deinit(struct served_files *files);
