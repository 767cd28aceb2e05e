/* The events that have one name on every machine: hardware, cache, software and sear's own. */
#pragma once

#include "event/event.h"

struct generic_event {
	const char *name;
	const char *alias; /* or NULL */
	u32 type;
	u64 config;
	enum tool_event tool;
	const char *arm_name; /* what an ARM PMU calls it in sysfs, or NULL */
};

/* Ends with a zeroed row. Cache events are not in it: their names are built from parts. */
extern const struct generic_event generic_events[];

/* Cache events too. */
bool generic_event_find(const char *name, struct generic_event *found);
/* Appends the usual spelling of each cache event that makes sense. */
void cache_event_names(text_vector *names);

#define CACHE_CONFIG(cache, operation, result)                                   \
	(PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
	 PERF_COUNT_HW_CACHE_RESULT_##result << 16)
