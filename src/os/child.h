/* The command that is measured. It is forked early and waits, so that events can be put on it. */
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/vector.h"

#define STATUS_SIGNAL_BASE 128

struct child_options {
	bool stdout_to_stderr;
	const text_vector *environment; /* more "NAME=VALUE" settings, or NULL */
};

struct child {
	pid_t pid; /* 0 when there is none, or once it has been waited for */
	int go_fd, failure_fd;
	const char *name;
	int exit_status; /* 128 + N after signal N */
	int signal; /* that killed it, or 0 */
	struct rusage usage;
};

/* Call it before sear starts threads or changes its signals. `argv` outlives the child. */
MUST_USE struct error *child_prepare(struct child *child, char *const *argv,
				     const struct child_options *options);
/* Lets it exec. If that fails, `exit_status` is 127 or 126, as in a shell. */
MUST_USE struct error *child_start(struct child *child);
/* True once it has exited; `exit_status` and `usage` are then set. */
bool child_poll(struct child *child);
void child_wait(struct child *child);
/* Ends a child that was never started. One that runs is left alone. */
void child_deinit(struct child *child);
