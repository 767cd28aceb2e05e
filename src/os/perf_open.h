/* perf_event_open, its workarounds, and its errors in plain words. */
#pragma once

#include "event/event.h"
#include "os/target.h"

/* Raises the soft limit on descriptors as far as is allowed. Prepare the child first. */
void raise_descriptor_limit(void);

/*
 * Opens one event and sets its filter; -1 with errno on failure. Where the kernel is too old for
 * an optional bit, or allows only user space and the user did not ask for more, it changes the
 * event (":u" is added to the name) and tries again. `cpu` and `leader` may be -1.
 */
int perf_open(struct event *event, const struct scope *scope, int cpu, int leader);
/* Whether this errno means that the machine cannot count the event at all. */
bool perf_open_is_unsupported(int code);
/* What failed, why, and the fix. */
NEVER_NULL struct error *perf_open_error(const struct event *event, const struct scope *scope,
					 int cpu, int code);
