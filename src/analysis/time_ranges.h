/* The value of --time: "12.5,13" in seconds, or "10%/2" and "0%-10%" of the recording. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

struct time_range {
	u64 first, last; /* nanoseconds, both included */
	double from_share, to_share; /* 0 to 1, when `are_shares` */
};

/* Zeroed, it holds every time. */
struct time_ranges {
	VECTOR(struct time_range) ranges;
	bool are_shares; /* they mean nothing until time_ranges_set_span() */
};

MUST_USE struct error *time_ranges_parse(struct time_ranges *times, const char *text);
void time_ranges_deinit(struct time_ranges *times);
/* The times of the recording's first and last samples. */
void time_ranges_set_span(struct time_ranges *times, u64 first, u64 last);

static inline bool time_ranges_contain(const struct time_ranges *times, u64 time)
{
	vector_each(range, &times->ranges)
		if (time >= range->first && time <= range->last)
			return true;
	return !times->ranges.count;
}
