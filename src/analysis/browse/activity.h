/* Samples counted in equal cells of time: all together for a heat map, or a track a thread. */
#pragma once

#include "analysis/browse/search.h"

/* The cells cover a selection from its start; its end is not looked at. */
struct cells {
	u64 step; /* microseconds */
	size_t count;
};

struct track {
	u32 thread; /* the last row of its tid that was seen; 0 in a heat map */
	u64 samples;
	u32 *counts, *matches; /* by cell; no matches without a search */
	u32 *states; /* NULL, or the times of a struct state_track */
};

struct activity {
	VECTOR(struct track) tracks;
	size_t left_out; /* quieter threads */
};

void activity_of_all(struct activity *activity, struct selection selection, struct cells cells,
		     const struct search *search);
/* The busiest comes first. */
void activity_by_thread(struct activity *activity, const struct store *store,
			struct selection selection, struct cells cells, const struct search *search,
			size_t most_tracks);
void activity_deinit(struct activity *activity);
