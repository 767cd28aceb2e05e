/* What each task's steps add up to. */
#pragma once

#include "analysis/schedule.h"

struct task_totals {
	u64 runs, run_time, shortest_run, longest_run;
	double run_squares;
	u64 counted_runtime; /* by sched_stat_runtime */
	u64 delays, delay_time; /* from becoming runnable to running */
	u64 longest_delay, longest_delay_end;
	u64 own_delays; /* as sear counts them, when `delays` are perf's */
	u64 sleep_time; /* blocked or not */
	u64 migrations;
};

typedef VECTOR(struct task_totals) totals_by_task;

/* One line of `sched latency`: a task, or all of one name. */
struct latency_row {
	struct task_totals totals;
	u32 task; /* the first */
	u32 task_count;
	const char *name;
};

typedef VECTOR(struct latency_row) latency_rows;

void task_totals_add_step(totals_by_task *by_task, const struct sched_step *step);
/* The same, but the delays are those that perf counts. */
void task_totals_add_step_as_perf(totals_by_task *by_task, const struct sched_step *step);
/* The kernel's own count where the recording has it: that leaves out interrupts and stolen time. */
u64 task_totals_runtime(const struct schedule *schedule, const struct task_totals *totals);

/* `keys` is a list of max, avg, switch, runtime and pid; check it first. */
MUST_USE struct error *latency_check_keys(const text_vector *keys);
void latency_list(const struct schedule *schedule, const totals_by_task *by_task, bool merges_names,
		  const text_vector *keys, latency_rows *rows);
