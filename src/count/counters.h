/* Events opened for counting on each thread or CPU of a target. */
#pragma once

#include <sys/resource.h>

#include "count/ledger.h"

struct counter_options {
	bool inherits;
	bool starts_on_exec;
	bool explains; /* says why an event is not supported */
	/* NULL, or one for each event: the only cgroup in which that event is counted. */
	char *const *cgroup_of_event;
};

struct counter {
	int fd; /* -1 for an event that sear measures itself */
	u32 row;
	bool is_leader;
	bool starts_on_exec;
	struct reading last;
};

/* Zeroed, it can be deinitialised. */
struct counters {
	struct ledger *ledger;
	VECTOR(struct counter) all;
	bool some_start_on_exec;
};

/* `events` are the ledger's; opening may rename them. One that is not supported is no error. */
MUST_USE struct error *counters_open(struct counters *counters, struct ledger *ledger,
				     event_list *events, const struct resolved_target *target,
				     const struct counter_options *options);
void counters_deinit(struct counters *counters);
/* All but those that start on exec. */
void counters_enable(const struct counters *counters);
void counters_disable(const struct counters *counters);
/* Adds what is new to the ledger. `usage` is the finished command's, or NULL. */
void counters_read(struct counters *counters, u64 elapsed, const struct rusage *usage);

static inline u64 timeval_nanoseconds(struct timeval time)
{
	return (u64)time.tv_sec * NS_PER_SECOND + (u64)time.tv_usec * NS_PER_US;
}
