/* A schedule as lanes of spans: for tasks, for CPUs and their power states, and for I/O calls. */
#pragma once

#include "analysis/schedule.h"

enum span_kind {
	SPAN_RUNNING,
	SPAN_WAITING,
	SPAN_SLEEPING,
	SPAN_BLOCKED,
	SPAN_IDLE_STATE, /* `value` is its number */
	SPAN_FREQUENCY, /* `value` is in kHz */
	SPAN_READ, /* for these, `value` is what the calls returned */
	SPAN_WRITE,
	SPAN_SYNC,
	SPAN_RECEIVE,
	SPAN_SEND,
	SPAN_POLL,
	SPAN_FAILED_IO, /* `value` is the errno */
	SPAN_KIND_COUNT,
};

extern const char *const span_kind_names[SPAN_KIND_COUNT];

/* The system calls of an I/O chart; the last has no name. */
extern const struct io_call {
	const char *name;
	enum span_kind kind;
} io_calls[];

struct span {
	u64 start, end;
	u64 value;
	u32 task; /* on a CPU's lane, who ran; in a wait for a CPU, the waker, or 0 */
	s16 cpu;
	u8 kind; /* enum span_kind */
};

enum lane_kind { LANE_CPU, LANE_IDLE_STATE, LANE_FREQUENCY, LANE_TASK, LANE_IO, LANE_KIND_COUNT };

struct lane {
	enum lane_kind kind;
	u32 id; /* the CPU or the task */
	VECTOR(struct span) spans; /* in order of time */
	struct span open; /* has begun if its `start` is set */
	u64 totals[SPAN_KIND_COUNT];
};

struct chart_event {
	enum { CHART_OTHER, CHART_IDLE, CHART_FREQUENCY, CHART_IO_ENTER, CHART_IO_EXIT } role;
	enum span_kind kind;
	struct tracepoint tracepoint;
	const struct tracepoint_field *value, *cpu;
};

/* Set the options, and zero the rest. */
struct timechart {
	u64 from, to; /* spans are cut to this time; `to` of 0 is the end */
	u64 io_merge_distance;
	bool skips_eagain;

	VECTOR(struct lane) lanes[LANE_KIND_COUNT]; /* by id; many have no spans */
	u64 start, end;
	VECTOR(struct chart_event) events;
};

void timechart_deinit(struct timechart *chart);
/* An observer for a schedule, whose context is the chart. */
sched_observer timechart_add_step;
/* After schedule_finish(). */
void timechart_finish(struct timechart *chart, const struct schedule *schedule);

struct lane_choice {
	bool hides_cpus, hides_power, hides_tasks;
	const text_vector *processes; /* names or pids; empty for all */
	u64 fewest_tasks; /* beyond this many, those that hardly ran are left out */
};

typedef VECTOR(const struct lane *) lane_list;

/* In the order of drawing. Returns the number of tasks that were left out for running so little. */
size_t timechart_choose_lanes(const struct timechart *chart, const struct schedule *schedule,
			      const struct lane_choice *choice, lane_list *lanes);
