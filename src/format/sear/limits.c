#include "format/sear/limits.h"

#include "format/limits.h"

#define HIGHEST_RATIO 1000
#define LARGEST_AT_ANY_RATIO (32 * MIB)
/* Each new one is compared with all before it. */
#define MOST_CONTAINERS 100000
#define NUMBERS_PER_CONTAINER UINT64_C(2)

void sear_limits_init(struct sear_limits *limits, const char *name, const struct profile *profile)
{
	*limits = (struct sear_limits){ name, profile->stacks.count, profile->events.count };
}

void sear_limits_deinit(struct sear_limits *limits)
{
	vector_deinit(&limits->depths);
}

struct error *sear_limits_admit_chunk(struct sear_limits *limits, const struct chunk *chunk,
				      u64 position)
{
	limits->expanded_size += chunk->expanded_size;
	if (limits->expanded_size > LARGEST_AT_ANY_RATIO + HIGHEST_RATIO * position)
		return error_new("%s expands to more than %d times its size", limits->name,
				 HIGHEST_RATIO);
	return NULL;
}

struct error *sear_limits_admit_names(struct sear_limits *limits,
				      const struct cursor columns[NAMES_COLUMN_COUNT])
{
	for (struct cursor rows = columns[NAMES_CONTAINERS]; cursor_left(&rows); cursor_uleb(&rows))
		if (++limits->container_numbers > NUMBERS_PER_CONTAINER * MOST_CONTAINERS)
			return error_new("%s has more than %d containers", limits->name,
					 MOST_CONTAINERS);
	return NULL;
}

struct error *sear_limits_check_tables(struct sear_limits *limits, const struct profile *profile)
{
	if (profile->events.count - limits->first_event > MOST_EVENTS)
		return error_new("%s has more than %d events", limits->name, MOST_EVENTS);
	size_t first = limits->first_stack;
	for (size_t stack = first + limits->depths.count; stack < profile->stacks.count; stack++) {
		u32 parent = profile->stacks.items[stack].parent;
		u32 depth = (parent < first ? 0 : limits->depths.items[parent - first]) +
			    stack_frame(profile, stack)->location_count;
		if (depth > DEEPEST_STACK)
			return error_new("%s has a stack of more than %d frames", limits->name,
					 DEEPEST_STACK);
		vector_push(&limits->depths, depth);
	}
	return NULL;
}
