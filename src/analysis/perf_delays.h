/*
 * The delays that `perf sched latency` counts, so that a recording of perf's gives perf's totals.
 * Before 6.4 it does not read sched_waking, and before 6.9 it takes a task that was preempted in
 * the kernel for one that sleeps.
 */
#pragma once

#include "event/facts.h"

struct perf_delays {
	bool is_on;
	bool reads_waking, knows_preemption;
	VECTOR(struct perf_task) tasks;
};

struct perf_task {
	enum { PERF_UNSEEN, PERF_ASLEEP, PERF_WAITING, PERF_RUNNING } state;
	u64 since;
};

/* It stays off unless the facts name the version of perf that made the recording. */
void perf_delays_init(struct perf_delays *delays, const fact_list *facts);
void perf_delays_deinit(struct perf_delays *delays);
/* `state` is the tracepoint's field, and `letter` what it stands for. */
void perf_delays_stop(struct perf_delays *delays, u32 task, u64 time, u64 state, char letter);
void perf_delays_wake(struct perf_delays *delays, u32 task, u64 time, bool is_waking);
void perf_delays_note_runtime(struct perf_delays *delays, u32 task, u64 time);
/* True if this ends a delay. */
bool perf_delays_run(struct perf_delays *delays, u32 task, u64 time, u64 *length);
