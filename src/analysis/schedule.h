/*
 * A sink that follows each task between running, waiting for a CPU and sleeping, and tells an
 * observer of each step. It reads the scheduler's tracepoints, switch records, or both.
 */
#pragma once

#include "analysis/perf_delays.h"
#include "analysis/schedule_events.h"
#include "profile/sink.h"

enum task_state {
	TASK_UNKNOWN,
	TASK_RUNNING,
	TASK_WAITING, /* for a CPU */
	TASK_SLEEPING,
	TASK_BLOCKED, /* asleep and deaf to signals, mostly for a disk: ps's D */
	TASK_DEAD,
};

struct sched_task {
	s32 tid; /* 0 for a CPU's idle task */
	s32 pid; /* -1 if only tracepoints' fields name it */
	u32 name; /* string */
	u32 thread; /* its latest row, or 0 */
	u32 parent; /* task */
	bool is_followed; /* its switches are in the recording */
	bool is_named_by_row;
	enum task_state state;
	s32 cpu; /* where it runs, or last ran */
	u64 since;
	u64 last_stop;
	u64 last_gap, last_delay; /* before its latest run: off the CPU, and of that, runnable */
	u32 waker; /* of its latest sleep; 0 for an interrupt, or if not known */
};

enum step_kind {
	SCHED_RUN, /* `task` is 0 if the CPU went to one that is not followed */
	SCHED_STOP, /* `other` is the next, if known */
	SCHED_WAKE, /* `other` was on the CPU */
	SCHED_MIGRATE, /* likewise */
	SCHED_RUNTIME, /* the kernel's own count of CPU time */
	SCHED_SEEN, /* a sample of wall-clock time found it in a new state */
	SCHED_END, /* the recording has */
	SCHED_PERF_DELAY, /* perf would count a delay of `value` that ends now */
	SCHED_OTHER_SAMPLE,
};

/* The task is in its new state already. */
struct sched_step {
	enum step_kind kind;
	u64 time;
	s32 cpu;
	u32 task, other;
	bool ends_state; /* the task was in `was`, on `was_on`, from `since` until now */
	enum task_state was;
	s32 was_on;
	u64 since;
	u64 value; /* WAKE and MIGRATE: the CPU to go to. RUNTIME: nanoseconds */
	char letter; /* STOP: ps's letter for the new state */
	bool is_in_interrupt;
	const struct sample *sample; /* NULL for a switch record */
};

struct schedule;
typedef void sched_observer(void *context, const struct schedule *schedule,
			    const struct sched_step *step);

struct schedule {
	struct sink sink;
	sched_observer *observe;
	void *context;
	struct profile *profile;
	bool wants_perf_delays; /* may be set before reading */
	struct perf_delays perf_delays;

	VECTOR(struct sched_task) tasks; /* row 0 is none */
	u64 first_time, last_time;
	u64 switches;
	u64 gaps; /* times that a task stopped without having been seen to start */
	u64 unseen_wakeups;
	/* Tasks start to run at their own switch records, as some have no others. */
	bool has_switch_records;
	bool has_runtime;

	VECTOR(struct sched_event) events;
	u32_vector on_cpu, idle_tasks; /* by CPU */
	u32_vector by_identity;
	struct id_map by_tid;
};

/* Stacks are not unwound unless the caller clears `sink.ignores_stacks`. */
void schedule_init(struct schedule *schedule, struct profile *profile, sched_observer *observe,
		   void *context);
void schedule_deinit(struct schedule *schedule);
/* After the last sample: a SCHED_END for each task that is in a known state. */
void schedule_finish(struct schedule *schedule);
/* Of the machine that was recorded, as far as is known. */
size_t schedule_cpu_count(const struct schedule *schedule);

static inline const char *sched_task_name(const struct schedule *schedule, u32 task)
{
	return profile_text(schedule->profile, schedule->tasks.items[task].name);
}

/* Of the state that the step ends. */
static inline u64 sched_step_length(const struct sched_step *step)
{
	return step->ends_state && step->was != TASK_UNKNOWN ? step->time - step->since : 0;
}
