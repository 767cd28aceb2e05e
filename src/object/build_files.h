/* All that another machine, or a later day, needs in order to name and annotate one build. */
#pragma once

#include "object/build_id_cache.h"
#include "object/file_search.h"

/* `member` is the file's name in the build's cache entry. The contents last for the call. */
typedef struct error *build_file_taker(void *context, const struct build *build, const char *member,
				       struct bytes contents);

/*
 * Gives the binary (or the kernel's kallsyms), then its debug file, and then, as a build of its
 * own, the file that it shares debug information with. `found` is false if nothing was given.
 */
MUST_USE struct error *build_files_each(const struct search_scope *scope, const struct build *build,
					build_file_taker *take, void *context, bool *found);
