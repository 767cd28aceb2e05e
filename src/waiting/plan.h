/*
 * --wall and --off-cpu. Times come from the kernel's records of the switches, and stacks from
 * samples of them. When there are many, first the samples are thinned out (pace.h), and then the
 * records (thinning.h).
 *
 *   sampler -> wait_source (evidence: stacks, run delays) -> pipeline -> wait_sink (samples) ->
 * sink
 */
#pragma once

#include "os/sampler.h"

/* One event for each of these periods samples the switches. Primes keep out of step with loops. */
static const u64 switch_periods[] = { 1, 11, 127 };

struct wait_plan {
	/* Set by the user. */
	bool is_wall, is_off_cpu;

	bool keeps_switches; /* the user asked for their records too */
	u16 record_event; /* the sampler's, which asks for the records */
	u16 first_switch_event; /* follows it; the others follow this and end the list */
	u16 event; /* that waiting is counted in */
	/* These are known once the events are open. */
	u64 period; /* nanoseconds */
	bool sees_kernel;
	bool may_thin; /* the CPU event tells how long a thread ran, and so how long it waited */
};

static inline bool wait_plan_is_on(const struct wait_plan *plan)
{
	return plan->is_wall || plan->is_off_cpu;
}

/* Adds what the sampler must open besides the user's events. */
MUST_USE struct error *wait_plan_prepare(struct wait_plan *plan, const struct target *target,
					 struct sampler_options *options, event_list *events);
/* From the events that were opened to those of the recording, with advice on what it will lack. */
void wait_plan_finish(struct wait_plan *plan, const event_list *opened, event_list *shown,
		      fact_list *facts);
