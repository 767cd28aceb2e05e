/* The table that a user's changing choices make of one breakdown: what top and the browser show. */
#pragma once

#include "analysis/listing.h"
#include "analysis/zoom.h"

struct scene_figures {
	struct amount all; /* of the event */
	struct amount shown; /* after the narrowing */
	u64 kernel_weight, whole_stacks; /* of `all` */
	bool has_stacks;
};

struct scene {
	/* Set these, and zero the rest. */
	struct profile *profile;
	const struct breakdown *breakdown;
	const struct filter_options *only; /* may be NULL */
	const struct filter *filter; /* what it held back counts in the 100%; may be NULL */

	/* After changing these, scene_build(). Keys may need no more than the breakdown's do. */
	u32 event;
	struct narrowing narrowing;
	bool wants_graphs, graphs_by_line;
	struct column_options options; /* after changing `children` alone, scene_sort() */
	/* After these, scene_filter(). */
	char *search;
	double percent_limit;
	u64 fewest_samples, most_rows;

	bool is_built;
	struct columns columns;
	struct scene_figures figures;
	const struct tally *tally; /* narrowed */
	struct table table;
	struct listing listing; /* the rows to show, in order */
	VECTOR(struct listing_row) sorted;
	struct tally narrowed, tabled;
};

/* Every frame must be named. After an error the scene is not built. */
MUST_USE struct error *scene_build(struct scene *scene);
/* The quick way after a change of library, kernel or user alone. If false, scene_build(). */
bool scene_narrow_code(struct scene *scene);
void scene_sort(struct scene *scene);
void scene_filter(struct scene *scene);
/* Drops all that points into the profile or the breakdown, and keeps the choices. */
void scene_clear(struct scene *scene);
void scene_deinit(struct scene *scene);

static inline bool scene_shows_totals(const struct scene *scene)
{
	return columns_have(&scene->columns.shown, MEASURE_CHILDREN);
}
