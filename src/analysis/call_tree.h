/*
 * Stacks merged from the root down by label, with inlined frames unfolded. What a label means is
 * the caller's choice: a function, a name, a line. Nodes are in preorder, so a subtree is a range:
 *
 *   0 (all)                  the children of N:
 *   |- 1 main   end 4          for (child = N + 1; child < nodes[N].end; child = nodes[child].end)
 *   |  |- 2 f   end 3
 *   |  `- 3 g   end 4        The order of siblings follows ids, so sort them before showing them.
 *   `- 4 worker end 5
 */
#pragma once

#include "analysis/amount.h"
#include "profile/profile.h"

struct call_node {
	struct amount total; /* with everything that it called */
	u32 label;
	u32 parent;
	u32 end;
};

struct call_tree {
	struct call_node *nodes;
	size_t count;
};

/* One stack to put into a tree. */
struct call_path {
	struct amount amount;
	u32 stack;
	u32 root; /* the label of a node above the stack, such as its thread; 0 for none */
	u32 node; /* set by call_tree_init(): where it ends */
};

typedef VECTOR(struct call_path) call_paths;

/* `labels` has one for each of the profile's locations. Label 0 leaves the location out. */
void call_tree_init(struct call_tree *tree, const struct profile *profile, const u32 *labels,
		    call_paths *paths);
void call_tree_deinit(struct call_tree *tree);
/* What ends at the node itself. */
struct amount call_tree_self(const struct call_tree *tree, u32 node);

#define call_tree_each_child(child, tree, node)                       \
	for (u32 child = (node) + 1; child < (tree)->nodes[node].end; \
	     child = (tree)->nodes[child].end)
