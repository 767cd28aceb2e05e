/* A tar file of build-id cache entries, as `perf archive` makes it. */
#pragma once

#include "base/output.h"
#include "object/build_files.h"

struct bundle;

/* The ending of `name` chooses the compression: .tar, .gz, .xz, .zst, or else bzip2. */
MUST_USE struct error *bundle_create(struct output *output, const char *name,
				     struct bundle **created);
/* A build_file_taker whose context is the bundle. */
MUST_USE struct error *bundle_add(void *context, const struct build *build, const char *member,
				  struct bytes contents);
/* Ends the file and frees the bundle. */
MUST_USE struct error *bundle_finish(struct bundle *bundle);

/* Stores the entries of the file in the cache. No path or link in it is taken on trust. */
MUST_USE struct error *bundle_unpack(const char *path, const char *cache, build_list *stored);
