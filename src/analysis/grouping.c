#include "analysis/grouping.h"

#include <math.h>

void spread_merge(struct spread *spread, const struct spread *other)
{
	if (!other->count)
		return;
	spread->least = spread->count ? MIN(spread->least, other->least) : other->least;
	spread->most = MAX(spread->most, other->most);
	spread->count += other->count;
	spread->total += other->total;
	spread->squares += other->squares;
}

double spread_error_percent(const struct spread *spread)
{
	if (spread->count < 2 || !spread->total)
		return 0;
	double count = (double)spread->count;
	double mean = (double)spread->total / count;
	double variance = (spread->squares - count * mean * mean) / (count - 1);
	return variance > 0 ? 100 * sqrt(variance / count) / mean : 0;
}

struct group_total *grouping_at(struct grouping *grouping, const u64 *key, size_t width)
{
	struct bytes span = { (const u8 *)key, width * sizeof *key };
	const u32 *index = span_map_find(&grouping->indexes, span);
	if (index)
		return &grouping->groups.items[*index];
	const u64 *kept = arena_copy(&grouping->keys, key, span.size);
	span.data = (const u8 *)kept;
	*span_map_insert(&grouping->indexes, span, NULL) = grouping->groups.count;
	vector_push(&grouping->groups, (struct group_total){ kept });
	return vector_last(&grouping->groups);
}

void grouping_deinit(struct grouping *grouping)
{
	vector_deinit(&grouping->groups);
	span_map_deinit(&grouping->indexes);
	arena_deinit(&grouping->keys);
}
