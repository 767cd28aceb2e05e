/* How much of a profile something accounts for. */
#pragma once

#include "base/types.h"

/* How many items ahead a loop asks for memory that it will miss the cache on. */
#define PREFETCH_DISTANCE ((size_t)8)
/* gcc drops a call to a function that only prefetches, unless it is inlined first. */
#define PREFETCHING static inline __attribute__((always_inline)) void

struct amount {
	u64 samples;
	u64 weight; /* the sum of their periods */
};

static inline void amount_add(struct amount *total, struct amount more)
{
	total->samples += more.samples;
	total->weight += more.weight;
}

static inline struct amount amount_minus(struct amount whole, struct amount part)
{
	return (struct amount){ whole.samples - part.samples, whole.weight - part.weight };
}

/* Some text inputs have weights and no counts, and a period may be 0. */
static inline bool amount_is_empty(struct amount amount)
{
	return !amount.samples && !amount.weight;
}

static inline double percent_of(u64 part, u64 whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}
