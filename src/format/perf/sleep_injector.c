#include "base/text.h"
#include "event/decode.h"
#include "event/tracepoint.h"
#include "format/perf/inject.h"

#define BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define BEFORE_PERIOD                                                         \
	(BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | \
	 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)
#define NEEDED_FIELDS (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW)

enum role { ROLE_NONE, ROLE_SWITCH, ROLE_STAT, ROLE_EXIT };

struct sched_event {
	enum role role;
	struct tracepoint_field pid; /* of the task that a sched_stat sample is about */
};

struct last_switch {
	u64 sample_type;
	VECTOR(u8) raw;
};

DEFINE_HASH_MAP(switch_map, u64, struct last_switch, hash_u64, equal_u64);

struct sleep_injector {
	struct injector injector;
	const event_list *events;
	struct sched_event *sched_events;
	struct switch_map by_thread;
};

static void patch(char *sample, u64 fields_before, u64 value)
{
	memcpy(sample + RECORD_HEADER_SIZE + sizeof value * __builtin_popcountll(fields_before),
	       &value, sizeof value);
}

static void write_wait(struct sleep_injector *sleeps, const struct record *record,
		       struct output *out)
{
	struct sample_extras extras;
	decode_details(&sleeps->events->items[record->event].attr, record->raw, &extras);
	u32 thread = field_number(&sleeps->sched_events[record->event].pid, extras.raw);
	const struct last_switch *last = switch_map_find(&sleeps->by_thread, thread);
	if (!last)
		return;
	output_bytes(out, last->raw.items, last->raw.count);
	char *sample = out->data + out->size - last->raw.count;
	patch(sample, last->sample_type & BEFORE_TIME, record->time);
	patch(sample, last->sample_type & BEFORE_PERIOD, record->sample.period);
}

static struct error *take(struct injector *injector, const struct record *record,
			  struct output *out, bool *is_dropped)
{
	struct sleep_injector *sleeps = CONTAINER_OF(injector, struct sleep_injector, injector);
	if (!record || record->kind != RECORD_SAMPLE || !sleeps->sched_events[record->event].role)
		return NULL;
	*is_dropped = true;
	enum role role = sleeps->sched_events[record->event].role;
	if (role == ROLE_STAT) {
		write_wait(sleeps, record, out);
		return NULL;
	}
	struct last_switch *last = switch_map_insert(&sleeps->by_thread, (u32)record->tid, NULL);
	if (role == ROLE_EXIT) {
		vector_deinit(&last->raw);
		switch_map_remove(&sleeps->by_thread, (u32)record->tid);
		return NULL;
	}
	last->sample_type = sleeps->events->items[record->event].attr.sample_type;
	vector_resize(&last->raw, record->raw.size);
	memcpy(last->raw.items, record->raw.data, record->raw.size);
	return NULL;
}

static void destroy(struct injector *injector)
{
	struct sleep_injector *sleeps = CONTAINER_OF(injector, struct sleep_injector, injector);
	hash_map_each(entry, &sleeps->by_thread)
		vector_deinit(&entry->value.raw);
	switch_map_deinit(&sleeps->by_thread);
	free(sleeps->sched_events);
	free(sleeps);
}

static struct sched_event classify(const struct event *event)
{
	if ((event->attr.sample_type & NEEDED_FIELDS) != NEEDED_FIELDS)
		return (struct sched_event){ ROLE_NONE };
	if (text_starts_with(event->name, "sched:sched_switch"))
		return (struct sched_event){ ROLE_SWITCH };
	if (text_starts_with(event->name, "sched:sched_process_exit"))
		return (struct sched_event){ ROLE_EXIT };
	CLEANUP(tracepoint_deinit) struct tracepoint tracepoint;
	tracepoint_init(&tracepoint, event);
	const struct tracepoint_field *pid = tracepoint_find(&tracepoint, "pid");
	if (!pid || !text_starts_with(event->name, "sched:sched_stat_"))
		return (struct sched_event){ ROLE_NONE };
	struct sched_event stat = { ROLE_STAT, *pid };
	stat.pid.name = stat.pid.type = NULL;
	return stat;
}

struct error *sleep_injector_create(const event_list *events, struct injector **injector)
{
	struct sleep_injector *sleeps = NEW(struct sleep_injector);
	*sleeps = (struct sleep_injector){ { take, destroy },
					   events,
					   NEW_ARRAY(struct sched_event, events->count) };
	bool is_recorded[ROLE_EXIT + 1] = { 0 };
	for (size_t i = 0; i < events->count; i++) {
		sleeps->sched_events[i] = classify(&events->items[i]);
		is_recorded[sleeps->sched_events[i].role] = true;
	}
	if (is_recorded[ROLE_SWITCH] && is_recorded[ROLE_STAT]) {
		*injector = &sleeps->injector;
		return NULL;
	}
	destroy(&sleeps->injector);
	return error_hint(
		error_new(
			"-s needs sched:sched_switch and a sched:sched_stat_* event, with periods"),
		"sear record -a -g -e sched:sched_switch -e sched:sched_stat_sleep -o perf.data");
}
