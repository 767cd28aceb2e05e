#include "event/event.h"

struct event *event_list_add(event_list *events, const char *name)
{
	vector_push(events, (struct event){ .name = text_copy(name),
					    .attr.size = sizeof(struct perf_event_attr) });
	return vector_last(events);
}

#define OWNED_TEXTS(event)                                                                \
	{                                                                                 \
		&(event)->name, &(event)->group_name, &(event)->format, &(event)->filter, \
			&(event)->pmu, &(event)->probe_target, &(event)->unit,            \
			&(event)->call_graph                                              \
	}

struct event *event_list_add_copy(event_list *events, const struct event *original)
{
	struct event copy = *original;
	char **texts[] = OWNED_TEXTS(&copy);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		if (*texts[i])
			*texts[i] = text_copy(*texts[i]);
	copy.ids = (u64_vector){ 0 };
	vector_each(id, &original->ids)
		vector_push(&copy.ids, *id);
	copy.cpus = (int_vector){ 0 };
	vector_each(cpu, &original->cpus)
		vector_push(&copy.cpus, *cpu);
	vector_push(events, copy);
	return vector_last(events);
}

void event_deinit(struct event *event)
{
	char **texts[] = OWNED_TEXTS(event);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		free(*texts[i]);
	vector_deinit(&event->ids);
	vector_deinit(&event->cpus);
}

void event_list_deinit(event_list *events)
{
	vector_each(event, events)
		event_deinit(event);
	vector_deinit(events);
}

bool event_counts_time(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       (event->attr.config == PERF_COUNT_SW_CPU_CLOCK ||
		event->attr.config == PERF_COUNT_SW_TASK_CLOCK ||
		strcmp(event->name, OFF_CPU_EVENT_NAME) == 0);
}
