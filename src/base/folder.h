/* Listing and making folders. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/* Appends the names that match the glob, sorted, without hidden ones. Returns 0 or an errno. */
int folder_list(const char *path, const char *glob, text_vector *names);
/* The same, for folders alone. */
int folder_list_folders(const char *path, const char *glob, text_vector *names);
/* Makes the folders above `path` that are missing. */
MUST_USE struct error *folder_make_parents(const char *path);
