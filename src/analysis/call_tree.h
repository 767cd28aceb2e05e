/*
 * Stacks merged from the root down by label, with inlined frames unfolded. What a label means is
 * the caller's choice: a function, a name, a line.
 *
 * A few deep recursions can hold most of a profile's frames, so a node is a whole chain of frames
 * in which nothing forks or ends, and a frame costs only its label. Nodes are in preorder, which
 * makes a subtree a range. Siblings are in the order of ids: sort them before showing them.
 *
 *   node 0                       end 5
 *   |- node 1  _start, main      end 4
 *   |  |- node 2  f, g, g, g     end 3
 *   |  `- node 3  h              end 4
 *   `- node 4  clone, worker     end 5
 */
#pragma once

#include "analysis/amount.h"
#include "profile/profile.h"

struct call_node {
	struct amount total; /* with everything that it called */
	u32 first, last; /* the positions of its outermost and innermost frames in `labels` */
	u32 parent;
	u32 end;
};

struct call_tree {
	struct call_node *nodes;
	size_t count;
	u32 *labels; /* node 0 has the one label 0 */
};

/* One stack to put into a tree. */
struct call_path {
	struct amount amount;
	u32 stack;
	u32 root; /* the label of a one-frame node above the stack, such as its thread; 0 for none
		   */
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
