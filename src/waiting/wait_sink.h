/*
 * Turns the wait source's evidence into one sample for each period that a thread was off the CPU.
 * Everything is held back for a moment, so that the next sink still gets it in order of time.
 */
#pragma once

#include "profile/sink.h"
#include "waiting/plan.h"

/* `plan` is finished, and it and `next` outlive the result. */
struct sink *wait_sink_create(const struct wait_plan *plan, struct sink *next);
void wait_sink_destroy(struct sink *sink);
