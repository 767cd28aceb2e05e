/*
 * perf's build-id cache, by default ~/.debug:
 *
 *   usr/bin/ls/15df...24/elf      the file; "vdso" or "kallsyms" for those; "debug" beside it
 *   .build-id/15/df...24          a link to that folder (in old caches, to the file itself)
 */
#pragma once

#include "base/build_id.h"
#include "base/error.h"

/* $PERF_BUILDID_DIR or ~/.debug, to be freed; NULL if neither is set. */
char *build_id_cache_folder(void);
/* "FOLDER/.build-id/15/df...24" and the suffix, to be freed. */
NEVER_NULL char *build_id_path(const char *folder, const struct build_id *id, const char *suffix);
