/* The kernel's tracing file system, which describes tracepoints and holds probes. */
#pragma once

#include "base/error.h"
#include "event/event.h"

/*
 * The path of tracefs, which lasts as long as the process. Where it is not mounted and sear may
 * mount it, this is a mount attached to no folder: only sear sees it, and it ends with sear.
 */
MUST_USE struct error *tracefs_locate(const char **path);
/* Whether the kernel's own list of what it accepts, the README, can be read and lacks this text. */
bool tracefs_lacks(const char *feature);
/* For a failure on `file`, a path inside tracefs. A refusal gets its fix as a hint. */
NEVER_NULL struct error *tracefs_error(int code, const char *file);

/* Appends "system:name" for each tracepoint that the two globs match, sorted. */
MUST_USE struct error *tracepoints_match(const char *system_glob, const char *name_glob,
					 text_vector *names);
/* Appends the event for "system:name", with its format. The error's code is ENOENT if it is none.
 */
MUST_USE struct error *tracepoint_add(const char *name, event_list *events);
