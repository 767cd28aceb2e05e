/* Runs a recorded schedule again, with a thread for each task. */
#pragma once

#include "analysis/replay_plan.h"

#define MOST_REPLAYED_TASKS 4096

struct replay_result {
	u64 elapsed, cpu_time; /* nanoseconds */
};

MUST_USE struct error *replay_run(const struct replay_plan *plan, struct replay_result *result);
