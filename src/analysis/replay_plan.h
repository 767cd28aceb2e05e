/* What each task did, as a list of actions that a thread can repeat. */
#pragma once

#include "analysis/schedule.h"

enum replay_verb {
	REPLAY_RUN, /* nanoseconds of CPU time */
	REPLAY_SLEEP, /* nanoseconds, where no recorded task ended the sleep */
	REPLAY_WAKE, /* a wakeup, by number */
	REPLAY_AWAIT, /* the same wakeup, in its other task */
};

struct replay_action {
	enum replay_verb verb;
	u64 value;
};

struct replay_task {
	VECTOR(struct replay_action) actions;
	u64 planned_until;
};

/* Zeroed, it is empty. Each wakeup is given before it is awaited in the recording's own order. */
struct replay_plan {
	VECTOR(struct replay_task) tasks; /* by the schedule's ids; many have no actions */
	u64 start, end;
	u64 runs, sleeps, wakeups;
	u64 cpu_time;
};

void replay_plan_deinit(struct replay_plan *plan);
/* `has_waker`: the step's other task is replayed too. */
void replay_plan_add_step(struct replay_plan *plan, const struct schedule *schedule,
			  const struct sched_step *step, bool has_waker);
size_t replay_plan_thread_count(const struct replay_plan *plan);
