#include "profile/sink.h"

struct error *profile_deliver(struct profile *profile, struct sink *sink,
			      const struct sample *samples, size_t count)
{
	if (!count || sink->is_done)
		return NULL;
	vector_resize(&profile->stack_samples, profile->stacks.count);
	for (const struct sample *sample = samples; sample < samples + count; sample++) {
		struct event_totals *totals = &profile->totals.items[sample->event];
		totals->samples += sample_count(sample);
		totals->weight += sample->weight;
		profile->stack_samples.items[sample->stack] += sample_count(sample);
		if (sample->time && (!profile->first_time || sample->time < profile->first_time))
			profile->first_time = sample->time;
		profile->last_time = MAX(profile->last_time, sample->time);
	}
	return sink->samples(sink, profile, samples, count);
}

void profile_withdraw(struct profile *profile, const struct sample *samples, size_t count)
{
	for (const struct sample *sample = samples; sample < samples + count; sample++) {
		struct event_totals *totals = &profile->totals.items[sample->event];
		totals->samples -= sample_count(sample);
		totals->weight -= sample->weight;
		profile->stack_samples.items[sample->stack] -= sample_count(sample);
	}
}

struct error *profile_deliver_task(struct profile *profile, struct sink *sink,
				   const struct task_event *event)
{
	if (event->kind == RECORD_LOST) {
		profile->lost += event->count;
		if (event->event < profile->totals.count)
			profile->totals.items[event->event].lost += event->count;
	}
	if (event->kind == RECORD_THROTTLE)
		profile->throttles++;
	return sink->task_event && !sink->is_done ? sink->task_event(sink, profile, event) : NULL;
}
