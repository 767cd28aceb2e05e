/* A sink that totals samples by where they were taken, and by the data that they touched. */
#pragma once

#include "analysis/data_map.h"
#include "analysis/grouping.h"

/* A group's key. Its values are latencies if the event has them, and otherwise periods. */
enum {
	SAMPLED_EVENT,
	SAMPLED_THREAD,
	SAMPLED_FRAME,
	SAMPLED_ADDRESS,
	SAMPLED_PHYSICAL_ADDRESS,
	SAMPLED_SOURCE,
	SAMPLED_OBJECT, /* a string of the profile, as is the next */
	SAMPLED_VARIABLE,
	SAMPLED_SERIAL, /* 0 unless each sample is kept apart */
};

struct sample_groups {
	struct sink sink;
	struct grouping groups;
	bool keeps_each; /* may be set before reading */
	struct data_map data;
};

void sample_groups_init(struct sample_groups *samples, const struct naming_options *naming);
void sample_groups_deinit(struct sample_groups *samples);

static inline bool event_has_latency(const struct event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_WEIGHT_TYPE &&
	       event->attr.type != PERF_TYPE_SOFTWARE;
}
