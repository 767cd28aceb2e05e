/* A script written for perf's handler interface, run in a child python3 or perl. */
#pragma once

#include "os/child.h"
#include "scripting/feed.h"

struct user_script {
	struct feed feed; /* read into its sink */
	struct child child;
};

/*
 * `spec` is as for language_from_spec(), and `arguments` end in NULL. The script writes to sear's
 * standard output. Call it before any thread is started; deinit it after an error too.
 */
MUST_USE struct error *user_script_start(struct user_script *script, const char *spec,
					 char *const *arguments);
/* Has it run trace_end(), and returns its exit status. */
int user_script_finish(struct user_script *script);
/* A script that was not finished ends without trace_end(). */
void user_script_deinit(struct user_script *script);
