/* `sched timehist`: a line for each time that a task left a CPU. */
#pragma once

#include "analysis/schedule.h"
#include "base/output.h"

struct history_options {
	bool shows_wakeups, shows_migrations, shows_next, shows_state, shows_cpus;
	bool shows_stacks;
	u64 stack_depth;
	bool is_json;
};

/* Set the first two, and zero the rest. */
struct sched_history {
	struct output *out;
	const struct history_options *options;
	u64 lines;
	size_t cpu_count;
};

/* In JSON these are the items of an array, whose brackets are the caller's. */
void sched_history_write(struct sched_history *history, const struct schedule *schedule,
			 const struct sched_step *step);
