#include "analysis/hot_bodies.h"

#include "base/text.h"

/* By function. */
static bool *match_functions(const struct profile *profile, const char *name, const char *image)
{
	bool is_whole_name = false;
	for (size_t i = 0; name && i < profile->functions.count; i++)
		is_whole_name |= text_equal(function_name(profile, i), name);
	bool *matches = NEW_ARRAY(bool, profile->functions.count);
	for (size_t i = 0; i < profile->functions.count; i++) {
		const char *own = function_name(profile, i);
		u32 image_name = profile->images.items[profile->functions.items[i].image].name;
		matches[i] =
			(!name || (is_whole_name ? text_equal(own, name) : !!strstr(own, name))) &&
			(!image || text_equal(profile_text(profile, image_name), image));
	}
	return matches;
}

static bool stack_matches(const struct profile *profile, u32 stack, const bool *matches)
{
	for (; stack; stack = stack_inlined_in(profile, stack)) {
		const struct frame *frame = stack_frame(profile, stack);
		for (size_t i = 0; i < frame->location_count; i++)
			if (matches[frame_locations(profile, frame)[i].function])
				return true;
	}
	return false;
}

static int compare_bodies(const void *left, const void *right, void *context)
{
	const struct hot_body *a = left, *b = right;
	if (a->amount.weight != b->amount.weight)
		return COMPARE(b->amount.weight, a->amount.weight);
	int order = strcmp(function_name(context, a->key.function),
			   function_name(context, b->key.function));
	return order ? order : COMPARE(a->key.start, b->key.start);
}

void hot_bodies_find(hot_bodies *found, const struct profile *profile, const struct tally *tally,
		     u32 event, const char *name, const char *image)
{
	AUTO_FREE bool *matches = match_functions(profile, name, image);
	CLEANUP(body_map_deinit) struct body_map places = { 0 };
	found->count = 0;
	vector_each(row, &tally->rows) {
		if (row_context(tally, row)->event != event ||
		    !stack_matches(profile, row->stack, matches))
			continue;
		struct body_key key = body_key_of(profile, row->stack);
		u64 *place = body_map_insert(&places, key, NULL);
		if (!*place) {
			vector_push(found, (struct hot_body){ key });
			*place = found->count;
		}
		amount_add(&found->items[*place - 1].amount, row->amount);
	}
	if (found->count > 1)
		qsort_r(found->items, found->count, sizeof *found->items, compare_bodies,
			(void *)profile);
}
