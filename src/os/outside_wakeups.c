#include "os/outside_wakeups.h"

#include "event/decode.h"

void outside_wakeups_init(struct outside_wakeups *wakeups, const event_list *events)
{
	vector_each(event, events) {
		if (!event_is_on_whole_cpus(event))
			continue;
		*wakeups = (struct outside_wakeups){ events, event - events->items };
		tracepoint_init(&wakeups->format, event);
		wakeups->woken = tracepoint_find(&wakeups->format, "pid");
		wakeups->current = tracepoint_find(&wakeups->format, "common_pid");
		return;
	}
}

void outside_wakeups_deinit(struct outside_wakeups *wakeups)
{
	tracepoint_deinit(&wakeups->format);
	id_map_deinit(&wakeups->threads);
}

void outside_wakeups_add_thread(struct outside_wakeups *wakeups, int tid)
{
	if (wakeups->events && tid > 0)
		id_map_insert(&wakeups->threads, tid, NULL);
}

void outside_wakeups_review(struct outside_wakeups *wakeups, struct record *record)
{
	if (LIKELY(!wakeups->events))
		return;
	if (record->kind == RECORD_EXIT)
		id_map_remove(&wakeups->threads, record->tid);
	const struct event *event = &wakeups->events->items[record->event];
	if (record->kind != RECORD_SAMPLE || !event->format)
		return;
	struct sample_extras extras;
	decode_details(&event->attr, record->raw, &extras);
	u64 current = field_number(wakeups->current, extras.raw);
	/* A thread's own sched_switch comes before any wakeup of it. */
	if (record->event != wakeups->event) {
		if (strstr(event->name, "sched_switch"))
			outside_wakeups_add_thread(wakeups, (int)current);
		return;
	}
	if (id_map_find(&wakeups->threads, current) ||
	    !id_map_find(&wakeups->threads, field_number(wakeups->woken, extras.raw)))
		record->kind = RECORD_OTHER;
	record->pid = record->tid = 0;
	record->sample.registers = record->sample.stack = NULL;
	record->sample.stack_size = 0;
}
