#include "event/order.h"

void order_deinit(struct order_queue *queue)
{
	vector_each(held, &queue->held)
		block_release(held->block);
	vector_deinit(&queue->records);
	vector_deinit(&queue->spare);
	vector_deinit(&queue->run_starts);
	vector_deinit(&queue->held);
}

void order_add(struct order_queue *queue, u64 time, const u8 *data, struct block *block)
{
	if (order_waiting(queue) && time < vector_last(&queue->records)->time)
		vector_push(&queue->run_starts, order_waiting(queue));
	vector_push(&queue->records, (struct queued_record){ time, data, block });
	queue->newest = MAX(queue->newest, time);
	if (!block)
		return;
	if (!queue->held.count || vector_last(&queue->held)->block != block)
		vector_push(&queue->held, (struct held_block){ block_retain(block), time });
	struct held_block *held = vector_last(&queue->held);
	held->newest = MAX(held->newest, time);
}

static void merge(const struct queued_record *from, size_t start, size_t middle, size_t end,
		  struct queued_record *to)
{
	size_t left = start;
	size_t right = middle;
	to += start;
	while (left < middle && right < end)
		*to++ = from[right].time < from[left].time ? from[right++] : from[left++];
	memcpy(to, from + left, (middle - left) * sizeof *to);
	memcpy(to + (middle - left), from + right, (end - right) * sizeof *to);
}

/* Merges neighbouring runs, which halves their number. */
static void merge_pairs(struct order_queue *queue)
{
	size_t count = queue->records.count;
	size_t *starts = queue->run_starts.items;
	size_t breaks = queue->run_starts.count;
	vector_reserve(&queue->spare, count);
	for (size_t run = 0; run <= breaks; run += 2)
		merge(queue->records.items, run ? starts[run - 1] : 0,
		      run < breaks ? starts[run] : count,
		      run + 1 < breaks ? starts[run + 1] : count, queue->spare.items);
	for (size_t i = 0; i < breaks / 2; i++)
		starts[i] = starts[2 * i + 1];
	queue->run_starts.count = breaks / 2;
	queued_records merged = queue->spare;
	queue->spare = queue->records;
	queue->records = merged;
	queue->records.count = count;
}

/* A block goes when all that waits is later than its latest record. */
static void release_finished_blocks(struct order_queue *queue)
{
	size_t kept = 0;
	vector_each(held, &queue->held) {
		if (queue->records.count && held->newest >= queue->records.items[0].time)
			queue->held.items[kept++] = *held;
		else
			block_release(held->block);
	}
	queue->held.count = kept;
}

void order_release(struct order_queue *queue, u64 time)
{
	size_t waiting = order_waiting(queue);
	if (waiting && queue->ready)
		memmove(queue->records.items, queue->records.items + queue->ready,
			waiting * sizeof(struct queued_record));
	queue->records.count = waiting;
	while (queue->run_starts.count)
		merge_pairs(queue);
	release_finished_blocks(queue);
	size_t low = 0;
	for (size_t high = waiting; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (queue->records.items[middle].time <= time)
			low = middle + 1;
		else
			high = middle;
	}
	queue->taken = 0;
	queue->ready = low;
}
