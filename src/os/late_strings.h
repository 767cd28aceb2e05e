/*
 * The strings of system calls, for kernels that put none into their samples. They are read from the
 * target as the rings are emptied, which is up to a round after the call began. By then a buffer
 * may hold something else, so a string counts only if
 *
 *   - the call had not returned when it was read, or
 *   - it is a constant: in a file's read-only mapping that is older than the call.
 */
#pragma once

#include "event/source.h"

struct late_strings;

struct late_strings *late_strings_create(void);
void late_strings_destroy(struct late_strings *strings);
/* For sampler_options.preview, with the strings as its context. */
void late_strings_preview(void *context, const struct source *source, const struct record *record);
/*
 * On any thread: the string, to be freed, or NULL if it cannot be trusted. `exit_time` is 0 if the
 * call has not been seen to return; otherwise the string is forgotten.
 */
char *late_strings_take(void *context, s32 tid, u64 entry_time, u32 argument, u64 exit_time);
