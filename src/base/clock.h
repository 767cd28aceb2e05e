/* The clock of live recordings. */
#pragma once

#include <time.h>

#include "base/types.h"

static inline u64 clock_read(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (u64)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static inline u64 clock_now(void)
{
	return clock_read(CLOCK_MONOTONIC);
}
