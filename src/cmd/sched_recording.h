/* What `sched record` and `timechart record` share. */
#pragma once

#include "cmd/record_preset.h"

/* Whole CPUs, as -a and -C do, and as no target at all does. */
bool sched_records_machine(const struct target *target, const struct invocation *call);
/*
 * Records the scheduler's tracepoints, and those of `more` that the kernel has. Where tracepoints
 * are closed to the user, it records the switches alone and says so.
 */
MUST_USE struct error *sched_record(const char *name, const char *const *more,
				    struct record_settings *settings, struct invocation *call);
