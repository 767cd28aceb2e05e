/*
 * Opens the files that targets map, at once and in their own namespaces. Later the process may be
 * gone, and its path may name another file or none.
 */
#pragma once

#include "base/arena.h"
#include "base/hash.h"
#include "base/vector.h"
#include "event/record.h"

/* A zeroed one is empty. */
struct opened_files {
	VECTOR(struct kept_file *) files;
	struct span_map by_key; /* indexes into `files` */
	VECTOR(struct known_root) roots;
	size_t copied_bytes;
};

void opened_files_deinit(struct opened_files *files);
/* NULL for a mapping of no file. `tid` is a thread of the process. The caller is a holder. */
struct opened_file *opened_files_get(struct opened_files *files, int tid,
				     const struct mapping_record *mapping);
/* Closes the files that have no holder, and the root folders that only they needed. */
void opened_files_close_unheld(struct opened_files *files);
/* Without the " (deleted)" that the kernel appends; in `arena` if it had one. */
const char *opened_files_plain_path(const char *path, struct arena *arena);
