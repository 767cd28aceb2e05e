/* `sched map`: a column for each CPU, and a line for each switch. */
#pragma once

#include "analysis/schedule.h"
#include "base/output.h"

/* Set the first four, and zero the rest. */
struct sched_map {
	struct output *out;
	const int_vector *cpus; /* the columns; empty for all */
	bool is_compact; /* only the CPUs that have switched so far */
	bool is_json;

	u64 lines;
	int_vector columns;
	u32_vector on_cpu; /* 1 + the task, or 0 before the first switch */
	u32_vector labels, names; /* by task: 1 + its label's number, and the name last shown */
	u32 label_count;
};

void sched_map_deinit(struct sched_map *map);
/* For a SCHED_RUN. In JSON these are the items of an array, whose brackets are the caller's. */
void sched_map_write(struct sched_map *map, const struct schedule *schedule,
		     const struct sched_step *step);
