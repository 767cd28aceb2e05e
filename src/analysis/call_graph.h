/*
 * A call tree as it is shown: seen from its root or from one entry of a table, towards callees or
 * callers, without what is too small, and with siblings in order. The work follows the size of
 * the result, because a branch is dropped before anything under it is looked at.
 */
#pragma once

#include "analysis/call_tree.h"

struct graph_node {
	struct amount total;
	struct amount onward; /* the part that goes on to a further frame, dropped ones included */
	u32 label;
	u32 parent;
	u32 end; /* preorder, as in a call tree */
	u32 depth;
};

struct graph_options {
	bool towards_callers;
	u64 min_weight;
	double min_share; /* of what goes onward from the node's parent, 0 to 1 */
	bool heaviest_first; /* else by label alone */
	int (*compare_labels)(const void *context, u32 a, u32 b);
	const void *context;
	const u32 *relabel; /* by the tree's label: those with one value merge. May be NULL. */
	u32 own_label; /* unless 0: towards callers, own samples start at this label, not at their
			  ends */
};

/* A stack that ends at `node`. `before` adds up the earlier items of its array. */
struct call_end {
	struct amount before;
	u32 node;
};

/* A node that has the entry, and the positions at which it first and last does. */
struct call_visit {
	u32 node, first, last;
};

/* The places of one entry under the node `root`, which the graph leaves out. Both are ascending. */
struct graph_seeds {
	u32 root;
	/* Its own samples, drawn with their whole stacks. One more item closes the sums. */
	const struct call_end *ends;
	size_t end_count;
	/* Where it is on a stack. Other samples are drawn from there on. */
	const struct call_visit *visits;
	size_t visit_count;
};

/* Zeroed, it is empty. Building it again reuses its memory. */
struct graph {
	VECTOR(struct graph_node) nodes; /* node 0 holds everything and has no label */
	struct graph_work *work;
};

void call_graph_deinit(struct graph *graph);
void call_graph_of_tree(struct graph *graph, const struct call_tree *tree,
			const struct graph_options *options);
void call_graph_of_seeds(struct graph *graph, const struct call_tree *tree,
			 const struct graph_seeds *seeds, const struct graph_options *options);
/* All that the seeds account for, each sample once however deep the recursion. */
struct amount graph_seeds_total(const struct graph_seeds *seeds, const struct call_tree *tree);
