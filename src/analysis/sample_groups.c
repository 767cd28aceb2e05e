#include "analysis/sample_groups.h"

static void take_sample(struct sample_groups *samples, struct profile *profile,
			const struct sample *sample)
{
	static const struct payload nothing;
	const struct event *event = &profile->events.items[sample->event];
	const struct payload *payload = sample->payload ? sample->payload : &nothing;
	struct data_place place = { 0 };
	if (event->attr.sample_type & PERF_SAMPLE_ADDR)
		place = data_map_find(&samples->data, profile, sample->thread, payload->address);
	struct group_total *group =
		GROUP_AT(&samples->groups, sample->event, sample->thread,
			 profile->stacks.items[sample->stack].frame, payload->address,
			 payload->physical_address, payload->data_source,
			 string_pool_add(&profile->strings, place.object),
			 string_pool_add(&profile->strings, place.symbol),
			 samples->keeps_each ? samples->groups.groups.count + 1 : 0);
	/* The upper half of a struct of weights holds other latencies. */
	u64 latency = event->attr.sample_type & PERF_SAMPLE_WEIGHT ? payload->latency :
								     (u32)payload->latency;
	spread_add(&group->spread, event_has_latency(event) ? latency : sample->weight);
}

static struct error *take_samples(struct sink *sink, struct profile *profile,
				  const struct sample *samples, size_t count)
{
	for (size_t i = 0; i < count; i++)
		take_sample(CONTAINER_OF(sink, struct sample_groups, sink), profile, &samples[i]);
	return NULL;
}

static struct error *take_task_event(struct sink *sink, struct profile *profile,
				     const struct task_event *event)
{
	data_map_note(&CONTAINER_OF(sink, struct sample_groups, sink)->data, profile, event);
	return NULL;
}

void sample_groups_init(struct sample_groups *samples, const struct naming_options *naming)
{
	*samples = (struct sample_groups){
		.sink = { take_samples, take_task_event, .ignores_stacks = true },
		.data.naming = naming,
	};
}

void sample_groups_deinit(struct sample_groups *samples)
{
	grouping_deinit(&samples->groups);
	data_map_deinit(&samples->data);
}
