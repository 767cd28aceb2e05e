/* Files that only save time, in a folder that nobody else can read or write. */
#pragma once

#include "base/types.h"

/* Maps the file, for file_unmap(). Empty if it is missing or could be somebody else's work. */
struct bytes private_cache_load(const char *name);
/* From now on this process makes no file and no folder for the cache. */
void private_cache_stop_storing(void);
/* Replaces the file at once with these parts, or does nothing. */
void private_cache_store(const char *name, const struct bytes *parts, size_t count);
