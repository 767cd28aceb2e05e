#include "analysis/tally.h"

static u32 find_context(struct tally *tally, struct context context)
{
	u32 *recent = vector_at(&tally->recent_context, context.thread);
	if (LIKELY(*recent && equal_context(tally->contexts.items[*recent - 1], context)))
		return *recent - 1;
	u32 *id = context_map_insert(&tally->context_ids, context, NULL);
	if (!*id) {
		vector_push(&tally->contexts, context);
		*id = tally->contexts.count;
	}
	*recent = *id;
	return *id - 1;
}

static struct tally_row *find_row(struct tally *tally, u32 context, u32 stack)
{
	u32 *id = vector_at(&tally->first_row, stack);
	if (*id && tally->rows.items[*id - 1].context != context)
		id = id_map_insert(&tally->later_rows, pair_key(context, stack), NULL);
	if (!*id) {
		vector_push(&tally->rows, (struct tally_row){ .stack = stack, .context = context });
		*id = tally->rows.count;
	}
	return &tally->rows.items[*id - 1];
}

void tally_add(struct tally *tally, const struct sample *sample, u32 detail)
{
	struct context context = {
		.time = tally->time_slice ? sample->time - sample->time % tally->time_slice : 0,
		.thread = sample->thread,
		.event = sample->event,
		.cpu = tally->by_cpu ? sample->cpu : 0,
		.detail = detail,
	};
	struct tally_row *row = find_row(tally, find_context(tally, context), sample->stack);
	struct amount amount = { sample_count(sample), sample->weight };
	amount_add(&row->amount, amount);
	row->weight_squares +=
		(double)sample->weight * (sample->is_sum ? 1 : (double)sample->weight);
	amount_add(vector_at(&tally->events, sample->event), amount);
}

void tally_add_row(struct tally *tally, struct context context, u32 stack, struct amount amount)
{
	struct tally_row *row = find_row(tally, find_context(tally, context), stack);
	amount_add(&row->amount, amount);
	row->weight_squares +=
		(double)amount.weight * (double)amount.weight / (double)MAX(amount.samples, 1);
	amount_add(vector_at(&tally->events, context.event), amount);
}

static struct error *add_samples(struct sink *sink, struct profile *profile,
				 const struct sample *samples, size_t count)
{
	struct tally *tally = CONTAINER_OF(sink, struct tally, sink);
	if (tally->first_row.count < profile->stacks.count)
		vector_resize(&tally->first_row, profile->stacks.count);
	const u32 *first_row = tally->first_row.items;
	for (size_t i = 0; i < count; i++) {
		if (i + 2 * PREFETCH_DISTANCE < count) {
			__builtin_prefetch(&first_row[samples[i + 2 * PREFETCH_DISTANCE].stack]);
			u32 row = first_row[samples[i + PREFETCH_DISTANCE].stack];
			if (row)
				__builtin_prefetch(&tally->rows.items[row - 1]);
		}
		tally_add(tally, &samples[i], 0);
	}
	return NULL;
}

void tally_init(struct tally *tally)
{
	*tally = (struct tally){ .sink.samples = add_samples };
}

void tally_deinit(struct tally *tally)
{
	vector_deinit(&tally->rows);
	vector_deinit(&tally->contexts);
	vector_deinit(&tally->events);
	vector_deinit(&tally->recent_context);
	vector_deinit(&tally->first_row);
	context_map_deinit(&tally->context_ids);
	id_map_deinit(&tally->later_rows);
}

struct amount tally_total(const struct tally *tally, u32 event)
{
	return event < tally->events.count ? tally->events.items[event] : (struct amount){ 0 };
}

void tally_limit_depth(struct tally *tally, struct profile *profile, size_t depth)
{
	struct id_map known = { 0 };
	AUTO_VECTOR u32_vector frames = { 0 };
	vector_each(row, &tally->rows) {
		u32 stack = row->stack;
		for (; stack && frames.count < depth; stack = profile->stacks.items[stack].parent)
			vector_push(&frames, profile->stacks.items[stack].frame);
		if (stack) {
			row->stack = 0;
			while (frames.count)
				row->stack = profile_intern_stack(profile, &known, row->stack,
								  frames.items[--frames.count]);
		}
		frames.count = 0;
	}
	id_map_deinit(&known);
}
