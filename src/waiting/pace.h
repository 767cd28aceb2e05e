/* Chooses how many switches get a stack: all of them, as long as that costs the target little. */
#pragma once

#include "base/vector.h"

struct pace_window {
	u64 start;
	u64_vector switches; /* by CPU */
};

/* A zeroed one samples every switch. */
struct pace {
	size_t step; /* in switch_periods */
	struct pace_window round, span;
};

void pace_deinit(struct pace *pace);

static inline void pace_count_switch(struct pace *pace, s32 cpu)
{
	++*vector_at(&pace->round.switches, MAX(cpu, 0));
}

/* No switches were counted for this long. */
void pace_skip(struct pace *pace, u64 time);
bool pace_is_highest(const struct pace *pace);
/* After each emptying of the rings; it may change `step`. */
void pace_review(struct pace *pace, u64 now);
