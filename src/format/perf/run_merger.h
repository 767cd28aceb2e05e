/*
 * Puts a file's records in order of time without copying or listing them. perf stores each CPU's
 * ring in one piece, so the file is a few long runs that are in order already, and a heap merges
 * those. Records with equal times keep the order of the file.
 */
#pragma once

#include "base/vector.h"
#include "event/block.h"

/* Records that lie side by side in memory, and whose times do not step back. */
struct record_run {
	u64 time; /* of the record `at` */
	u64 serial;
	const u8 *at, *end;
	struct block *block; /* NULL if the bytes outlive the merger */
};

/* A zeroed one is empty. */
struct run_merger {
	VECTOR(struct record_run) heap;
	struct record_run open; /* still growing */
	u64 open_newest;
	u64 newest; /* the latest time added, but for the open run */
	u64 ready_until;
	VECTOR(struct block *) finished;
};

void run_merger_deinit(struct run_merger *merger);
void run_merger_close_run(struct run_merger *merger);
/* Makes the records up to `time` ready, and lets go of the blocks of those that were taken. */
void run_merger_release(struct run_merger *merger, u64 time);
void run_merger_reorder(struct run_merger *merger);

static inline void run_merger_add(struct run_merger *merger, u64 time, struct bytes raw,
				  struct block *block)
{
	struct record_run *open = &merger->open;
	if (UNLIKELY(raw.data != open->end || time < merger->open_newest || block != open->block)) {
		run_merger_close_run(merger);
		*open = (struct record_run){ time, open->serial + 1, raw.data,
					     .block = block_retain(block) };
	}
	open->end = raw.data + raw.size;
	merger->open_newest = time;
}

/* The run whose first record is next, or NULL if none is ready. */
static inline struct record_run *run_merger_peek(const struct run_merger *merger)
{
	struct record_run *first = merger->heap.items;
	return merger->heap.count && first->time <= merger->ready_until ? first : NULL;
}

/* Call it after moving that run's `at` on, and unless it is at its end, setting its `time`. */
static inline void run_merger_advanced(struct run_merger *merger)
{
	const struct record_run *heap = merger->heap.items;
	size_t count = merger->heap.count;
	if (heap->at == heap->end || (count > 1 && heap[1].time <= heap->time) ||
	    (count > 2 && heap[2].time <= heap->time))
		run_merger_reorder(merger);
}
