/* Totals by a key of several numbers. Groups are counted from 0, in the order that they came. */
#pragma once

#include "base/arena.h"
#include "base/hash.h"
#include "base/vector.h"

/* Of some values, such as durations. A zeroed one has none. */
struct spread {
	u64 count, total, least, most;
	double squares;
};

static inline void spread_add(struct spread *spread, u64 value)
{
	spread->least = spread->count++ ? MIN(spread->least, value) : value;
	spread->most = MAX(spread->most, value);
	spread->total += value;
	spread->squares += (double)value * (double)value;
}

static inline u64 spread_mean(const struct spread *spread)
{
	return spread->count ? spread->total / spread->count : 0;
}

void spread_merge(struct spread *spread, const struct spread *other);
/* The standard error as a percentage of the mean, which perf calls stddev. */
double spread_error_percent(const struct spread *spread);

struct group_total {
	const u64 *key;
	struct spread spread;
	u64 marked; /* how many of them the caller marked, as failed for one */
};

/* A zeroed one is empty. */
struct grouping {
	VECTOR(struct group_total) groups;
	struct span_map indexes;
	struct arena keys;
};

/* Finds or adds. The pointer lasts until the next group is added. */
struct group_total *grouping_at(struct grouping *grouping, const u64 *key, size_t width);
void grouping_deinit(struct grouping *grouping);

#define GROUP_AT(grouping, ...)                                \
	({                                                     \
		const u64 key_[] = { __VA_ARGS__ };            \
		grouping_at(grouping, key_, ARRAY_SIZE(key_)); \
	})
