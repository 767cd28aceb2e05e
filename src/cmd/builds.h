/* What buildid-list, buildid-cache and archive share. */
#pragma once

#include "cmd/input.h"
#include "object/build_id_cache.h"

/* The builds that the recordings mention, or only those that some sampled stack passes through. */
MUST_USE struct error *builds_of_recordings(const struct input_options *input, bool only_hit,
					    build_list *builds);
/* `root` is as for file_open_regular(). */
MUST_USE struct error *build_id_of_file(int root, const char *path, struct build_id *id);
/* To be freed. */
MUST_USE struct error *find_cache_folder(char **folder);
void builds_write(struct output *out, const build_list *builds, bool as_json);
