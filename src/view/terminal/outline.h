/*
 * The browser's list: a scene's rows, each of which opens into its callers or callees. What is open
 * and where the cursor is go by names, so they outlast a rebuilding of the scene.
 */
#pragma once

#include "analysis/scene.h"
#include "view/terminal/scroll.h"

struct outline_line {
	u64 path; /* a hash of the names that lead to it */
	u32 row; /* in the listing */
	u32 graph, node; /* node 0 is the row itself */
	u32 indent;
	bool is_fold, is_open; /* a fold begins a branch; the frames of its chain follow it */
};

/* Set the first three, and zero the rest. */
struct outline {
	const struct scene *scene;
	bool shows_callees;
	double min_percent; /* of an entry; smaller branches are left out */

	VECTOR(struct outline_line) lines;
	struct scroll scroll;
	u64 selected_path;
	struct id_map open; /* a set of paths */
	VECTOR(struct graph) graphs;
	struct id_map graph_of_path;
};

void outline_deinit(struct outline *outline);
/* When the table, the direction or the measure changes. */
void outline_forget_graphs(struct outline *outline);
void outline_lay_out(struct outline *outline);
/* The keys that move, open and close. False for any other. */
bool outline_key(struct outline *outline, int key);
/* The titles, and then the rows down to `bottom`, which is excluded. */
void outline_draw(struct outline *outline, int top, int bottom, struct output *cut_name);
/* The function under the cursor, or 0. */
u32 outline_function(const struct outline *outline);

static inline const struct graph_node *outline_node(const struct outline *outline,
						    const struct outline_line *line)
{
	return &outline->graphs.items[line->graph].nodes.items[line->node];
}
