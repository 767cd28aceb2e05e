/*
 * A wakeup's tracepoint fires in the waker, so a target's own events miss those by timers, devices
 * and other programs. A copy of the event on whole CPUs has them. This keeps only the target's, and
 * nothing of their wakers but the id.
 */
#pragma once

#include "base/hash.h"
#include "event/record.h"
#include "event/tracepoint.h"

/* A zeroed one passes everything. */
struct outside_wakeups {
	const event_list *events;
	u16 event;
	struct tracepoint format;
	const struct tracepoint_field *woken, *current; /* NULL if there is no such copy */
	struct id_map threads; /* the target's, as tracepoints number them */
};

static inline bool event_is_on_whole_cpus(const struct event *event)
{
	return event->is_machine_wide && event->attr.type == PERF_TYPE_TRACEPOINT;
}

void outside_wakeups_init(struct outside_wakeups *wakeups, const event_list *events);
void outside_wakeups_deinit(struct outside_wakeups *wakeups);
void outside_wakeups_add_thread(struct outside_wakeups *wakeups, int tid);
/* Give it every record, in order. One that is not the target's becomes RECORD_OTHER. */
void outside_wakeups_review(struct outside_wakeups *wakeups, struct record *record);
