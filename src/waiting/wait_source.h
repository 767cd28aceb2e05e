/*
 * Passes on the sampler's records, and adds what the wait sink needs:
 *
 * - where a thread waits, as a sample of the plan's event with a period of 0;
 * - a switch for each thread that was blocked already;
 * - a switch *in* that is marked as preempted, when a thread's switches cease to be recorded;
 * - RECORD_RUN_DELAY and RECORD_MOMENT.
 */
#pragma once

#include "waiting/plan.h"

/* Finishes the plan. Destroy the result before the sampler. */
struct source *wait_source_create(struct source *sampler, struct wait_plan *plan);
