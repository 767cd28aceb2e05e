/* One run of stat: open the counters, start the command, wait, and add the counts to the ledger. */
#pragma once

#include "count/counters.h"

struct count_plan {
	const struct target *target;
	event_list *events;
	struct ledger *ledger;
	bool explains; /* says why an event is not supported */
	bool pairs_cgroups; /* the target's first cgroup is for the first event, and so on */
	u64 delay, interval; /* nanoseconds, or 0 */
	u64 most_intervals; /* or 0 */

	void *context;
	/* The counters are open and the command runs. */
	void (*started)(void *context);
	/* The ledger's rows hold the interval that ended at `time`. */
	struct error *(*interval_ended)(void *context, u64 time, u64 length);
};

struct count_outcome {
	int exit_status; /* the command's, unless it was ended because the time was up */
	int signal; /* that killed the command, or 0 */
	bool was_interrupted;
	bool has_usage;
	struct rusage usage;
};

/* SIGINT and SIGTERM end it early, and from then on no longer end sear. */
MUST_USE struct error *count_run(const struct count_plan *plan, struct count_outcome *outcome);
