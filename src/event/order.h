/*
 * Puts raw records in order of time. Each CPU's records arrive nearly in order, but the CPUs take
 * turns, so a record is held until the source knows that nothing earlier can still come.
 * Records with equal times keep the order in which they were added.
 */
#pragma once

#include "base/vector.h"
#include "event/block.h"

struct queued_record {
	u64 time;
	const u8 *data; /* a perf_event_header, which has the size, and its body */
	struct block *block; /* NULL if the data outlives the queue */
};

typedef VECTOR(struct queued_record) queued_records;

/* A zeroed queue is empty. */
struct order_queue {
	queued_records records; /* taken, then ready, then waiting */
	queued_records spare;
	size_t taken, ready;
	VECTOR(size_t) run_starts; /* where times step back among the waiting */
	VECTOR(struct held_block) held;
	u64 newest; /* the latest time added */
};

struct held_block {
	struct block *block;
	u64 newest;
};

void order_deinit(struct order_queue *queue);
void order_add(struct order_queue *queue, u64 time, const u8 *data, struct block *block);
/* Makes the records up to `time` ready. Call it only when order_take() has run dry. */
void order_release(struct order_queue *queue, u64 time);

/* The next ready record, or NULL. Its block is held until the next order_release(). */
static inline const struct queued_record *order_take(struct order_queue *queue)
{
	return queue->taken < queue->ready ? &queue->records.items[queue->taken++] : NULL;
}

static inline size_t order_waiting(const struct order_queue *queue)
{
	return queue->records.count - queue->ready;
}
