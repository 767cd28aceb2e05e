/*
 * One event's samples by sort keys: an entry for each distinct row of cells. Entries are told apart
 * by names and not by ids, so they can be matched between recordings. listing.h puts them in order.
 */
#pragma once

#include "analysis/breakdown.h"
#include "analysis/call_graph.h"
#include "analysis/filter.h"

struct entry {
	const struct cell *cells; /* by key */
	struct amount self;
	struct amount total; /* with what it called, if the table has children; else `self` */
	u64 kernel_weight; /* of `self` */
	u32 function; /* one that has these cells */
	struct graph_seeds seeds;
};

struct table_options {
	bool children; /* callers get entries too */
	bool graphs; /* table_graph() will be used */
	bool graphs_by_line; /* its frames are lines instead of functions */
	double min_graph_share; /* without children, lighter entries get no graph; 0 to 1 */
	const struct filter_options *only; /* entries must pass its code filters; may be NULL */
};

struct table {
	const struct profile *profile;
	const struct sort_keys *keys;
	u32 event;
	struct amount total; /* what counts as 100%; the caller may add what a filter held back */
	VECTOR(struct entry) entries; /* in no useful order */

	struct call_tree tree;
	VECTOR(struct location) places; /* by the label of a tree's or graph's node */
	u32 *graph_labels;
	VECTOR(struct cell) cells;
	struct call_end *ends;
	struct call_visit *visits;
};

/* Every frame must be named. The table lasts as long as the profile and the keys. */
void table_init(struct table *table, struct profile *profile, const struct breakdown *breakdown,
		u32 event, const struct table_options *options);
void table_deinit(struct table *table);
/*
 * An entry's call graph, heaviest first; its labels index `places`. Of the options, only the
 * direction and the thresholds are read. Several threads may call it at once.
 */
void table_graph(const struct table *table, const struct entry *entry, struct graph_options options,
		 struct graph *graph);
