/*
 * perf's build-id cache, by default ~/.debug:
 *
 *   usr/bin/ls/15df...24/elf      the file; "vdso" or "kallsyms" for those; "debug" beside it
 *   .build-id/15/df...24          a link to that folder (in old caches, to the file itself)
 */
#pragma once

#include "base/build_id.h"
#include "base/error.h"
#include "base/vector.h"

/* One build of a program, a library, the vDSO or the kernel. */
struct build {
	struct build_id id;
	char *path;
};

typedef VECTOR(struct build) build_list;

/* Copies the path. Does nothing if the list has this build under this path. */
void build_list_add(build_list *builds, const struct build_id *id, const char *path);
void build_list_deinit(build_list *builds);
#define AUTO_BUILDS CLEANUP(build_list_deinit)

/* False unless it is 8 to 40 hex digits, in pairs. */
bool build_id_parse(const char *text, struct build_id *id);

/* $PERF_BUILDID_DIR or ~/.debug, to be freed; NULL if neither is set. */
char *build_id_cache_folder(void);
/* "FOLDER/.build-id/15/df...24" and the suffix, to be freed. */
NEVER_NULL char *build_id_path(const char *folder, const struct build_id *id, const char *suffix);
/* "usr/bin/ls/15df...24", to be freed. Whatever the path, this stays inside the cache. */
NEVER_NULL char *cache_entry_name(const struct build *build);

/* Writes all of a member's contents, and returns an error if it cannot. */
typedef struct error *member_writer(void *context, int fd, const char *path);

/* Adds or replaces one file of a build's entry. */
MUST_USE struct error *cache_store(const char *folder, const struct build *build,
				   const char *member, member_writer *write, void *context);
MUST_USE struct error *cache_list(const char *folder, build_list *builds);
/* Whether it has the build's code, or the kernel's symbols. */
bool cache_has(const char *folder, const struct build_id *id);
/* `build` comes from cache_list(). */
MUST_USE struct error *cache_remove(const char *folder, const struct build *build);
/* Every build that is kept under this path. */
void cache_builds_of(const char *folder, const char *path, build_list *builds);
