/*
 * All of a store's stacks merged from the root down, made once for each way of merging them, so
 * that a selection costs one addition for each of its samples and nothing for each frame.
 *
 * Nodes are in preorder. Those at which samples end are numbered in that order too, as leaves, so
 * the leaves under a node are a range, and running sums over the leaves give any node's total.
 * web/page/tree.js does the same for a page that has no server.
 */
#pragma once

#include "analysis/browse/store.h"

enum folding {
	FOLD_NONE,
	FOLD_DIRECT, /* a;b;b;c becomes a;b;c */
	FOLD_ALL, /* and a;b;c;b;d becomes a;b;d */
};

struct tree_shape {
	enum grouping grouping;
	enum folding folding;
	bool hides_kernel;
	bool by_line; /* labels are lines, not functions; needs GROUP_NONE */
};

struct tree_node {
	u32 label, parent;
	u32 end; /* of its subtree */
	u32 first_leaf;
};

struct tree {
	const struct store *store;
	struct tree_shape shape;
	u64 version; /* of the store */
	struct tree_node *nodes; /* one more closes the leaves */
	size_t count;
	u32 *leaves; /* by sample, one series after another */
};

/* Zeroed, it is empty. */
struct tree_cache {
	struct tree trees[3]; /* the last used comes first */
};

/* The tree lasts until the next call. */
const struct tree *tree_cache_get(struct tree_cache *cache, const struct store *store,
				  struct tree_shape shape);
void tree_cache_deinit(struct tree_cache *cache);

/* A selection, and the one that it is compared with, as running sums by leaf. */
struct tree_sums {
	const struct tree *tree;
	struct amount *selected;
	struct amount *baseline; /* NULL without a comparison */
};

void tree_sums_init(struct tree_sums *sums, const struct tree *tree,
		    const struct selection *selected, const struct selection *baseline);
void tree_sums_deinit(struct tree_sums *sums);

/* What a node, or several together, accounts for on both sides. */
struct compared {
	struct amount selected, baseline;
};

static inline void compared_add(struct compared *total, struct compared more)
{
	amount_add(&total->selected, more.selected);
	amount_add(&total->baseline, more.baseline);
}

static inline struct compared tree_between(const struct tree_sums *sums, u32 node, u32 end)
{
	u32 first = sums->tree->nodes[node].first_leaf, last = sums->tree->nodes[end].first_leaf;
	struct compared result = { amount_minus(sums->selected[last], sums->selected[first]) };
	if (sums->baseline)
		result.baseline = amount_minus(sums->baseline[last], sums->baseline[first]);
	return result;
}

static inline struct compared tree_total(const struct tree_sums *sums, u32 node)
{
	return tree_between(sums, node, sums->tree->nodes[node].end);
}

static inline struct compared tree_self(const struct tree_sums *sums, u32 node)
{
	return tree_between(sums, node, node + 1);
}

static inline bool compared_is_empty(struct compared amounts)
{
	return amount_is_empty(amounts.selected) && amount_is_empty(amounts.baseline);
}
