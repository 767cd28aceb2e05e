/* The scheduler's tracepoints, and where their fields are. */
#pragma once

#include "event/tracepoint.h"

enum sched_event_kind {
	SCHED_EVENT_OTHER,
	SCHED_EVENT_SWITCH,
	SCHED_EVENT_WAKE,
	SCHED_EVENT_MIGRATE,
	SCHED_EVENT_RUNTIME,
	SCHED_EVENT_WALL_CLOCK, /* no tracepoint: each sample shows its thread's state */
};

#define STATE_BITS 16

struct sched_event {
	enum sched_event_kind kind;
	bool is_waking; /* sched_waking, and not one of the later sched_wakeup tracepoints */
	struct tracepoint tracepoint;
	/* The task that it is about: for a switch, the one that leaves. */
	const struct tracepoint_field *tid, *name;
	const struct tracepoint_field *next_tid, *next_name;
	/* The state, the CPU to go to, or the nanoseconds. */
	const struct tracepoint_field *value;
	const struct tracepoint_field *current_tid, *flags;
	char state_letters[STATE_BITS];
};

void sched_event_init(struct sched_event *sched, const struct event *event);
void sched_event_deinit(struct sched_event *sched);
/* As ps shows it: R if the task can still run, S, D and so on. */
char sched_event_state(const struct sched_event *sched, struct bytes raw);
/* Then the task that was on the CPU has no part in it. */
bool sched_event_is_in_interrupt(const struct sched_event *sched, struct bytes raw);
/* The name of a tracepoint without its system, whatever the event is called. False for others. */
bool tracepoint_is_called(const struct event *event, const char *name);
