#include "format/perf/run_merger.h"

static void release_finished(struct run_merger *merger)
{
	vector_each(block, &merger->finished)
		block_release(*block);
	merger->finished.count = 0;
}

void run_merger_deinit(struct run_merger *merger)
{
	release_finished(merger);
	block_release(merger->open.block);
	vector_each(run, &merger->heap)
		block_release(run->block);
	vector_deinit(&merger->heap);
	vector_deinit(&merger->finished);
}

static bool comes_first(const struct record_run *a, const struct record_run *b)
{
	return a->time < b->time || (a->time == b->time && a->serial < b->serial);
}

void run_merger_close_run(struct run_merger *merger)
{
	struct record_run run = merger->open;
	if (!run.at)
		return;
	merger->open = (struct record_run){ .serial = run.serial };
	merger->newest = MAX(merger->newest, merger->open_newest);
	size_t at = merger->heap.count;
	vector_push(&merger->heap, run);
	struct record_run *heap = merger->heap.items;
	for (; at && comes_first(&run, &heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = run;
}

void run_merger_release(struct run_merger *merger, u64 time)
{
	run_merger_close_run(merger);
	release_finished(merger);
	merger->ready_until = time;
}

void run_merger_reorder(struct run_merger *merger)
{
	struct record_run *heap = merger->heap.items;
	struct record_run run = heap[0];
	if (run.at == run.end) {
		if (run.block)
			vector_push(&merger->finished, run.block);
		run = heap[--merger->heap.count];
	}
	size_t at = 0;
	for (size_t child; (child = 2 * at + 1) < merger->heap.count; at = child) {
		child += child + 1 < merger->heap.count &&
			 comes_first(&heap[child + 1], &heap[child]);
		if (!comes_first(&heap[child], &run))
			break;
		heap[at] = heap[child];
	}
	heap[at] = run;
}
