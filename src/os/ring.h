/*
 * One CPU's ring buffer. It belongs to an idle event on sear itself, and the target's events are
 * redirected into it, so it outlives any of the target's threads.
 */
#pragma once

#include <linux/perf_event.h>

#include "base/types.h"

#define RING_CLOCK CLOCK_MONOTONIC

struct ring {
	int fd;
	struct perf_event_mmap_page *control; /* NULL when it is not open */
	u8 *data;
	size_t size; /* a power of two */
	u64 tail, head;
};

/* A dummy event with the clock and trailer that every event in a ring must have. */
struct perf_event_attr ring_base_attr(void);

/*
 * `fd` becomes readable at `wake_size` bytes. Returns 0 or an errno; `*lacks_memory` says that the
 * event opened but its pages were refused.
 */
int ring_open(struct ring *ring, int cpu, size_t size, size_t wake_size, bool *lacks_memory);
void ring_close(struct ring *ring);

/* Fixes the end of what ring_next() gives. */
void ring_begin(struct ring *ring);
/* The next record, or nothing. One that wraps is put together in `scratch`, of 64 KB. */
struct bytes ring_next(struct ring *ring, u8 *scratch);
/* Gives the kernel back the room of the records taken so far. */
void ring_commit(struct ring *ring);
