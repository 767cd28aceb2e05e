/* Which events stat counts. */
#pragma once

#include "count/derived.h"

/* As the user gave it. */
struct event_choice {
	text_vector texts; /* of -e */
	text_vector metrics;
	int detail; /* how many -d */
	bool is_one_group;
	bool only_user, only_kernel;
	bool counts_nothing;
};

/* Adds the default set if nothing is named, and what -d and the metrics need. */
MUST_USE struct error *event_set_build(const struct event_choice *choice, bool is_per_cpu,
				       event_list *events, metric_list *chosen);
