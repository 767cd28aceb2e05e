#include "analysis/call_tree.h"

#include "base/sort.h"

/* A node in order of creation, so its parent comes before it. */
struct draft_node {
	u32 label;
	u32 parent;
	union {
		u32 first_child; /* while paths are added */
		u32 next_position; /* while nodes are laid out */
	};
	u32 size; /* of its subtree, and then its position */
};

struct placed_stack {
	u32 root; /* the node under which it was last placed, plus 1 */
	u32 node;
};

struct builder {
	const struct profile *profile;
	const u32 *labels;
	VECTOR(struct draft_node) nodes;
	/* Most nodes have one child, which therefore stays out of this table. */
	struct id_map later_children;
	struct placed_stack *placed; /* by stack */
	u32_vector unplaced;
};

static inline u32 find_child(struct builder *builder, u32 parent, u32 label)
{
	if (!label)
		return parent;
	u32 *id = &builder->nodes.items[parent].first_child;
	if (*id && builder->nodes.items[*id].label != label)
		id = id_map_insert(&builder->later_children, pair_key(parent, label), NULL);
	if (*id)
		return *id;
	u32 child = *id = builder->nodes.count;
	vector_push(&builder->nodes,
		    (struct draft_node){ .label = label, .parent = parent, .size = 1 });
	return child;
}

static u32 place_stack(struct builder *builder, u32 root, u32 stack)
{
	const struct profile *profile = builder->profile;
	if (!stack)
		return find_child(builder, root, builder->labels[0]);
	for (; stack && builder->placed[stack].root != root + 1;
	     stack = profile->stacks.items[stack].parent)
		vector_push(&builder->unplaced, stack);
	u32 node = stack ? builder->placed[stack].node : root;
	while (builder->unplaced.count) {
		stack = builder->unplaced.items[--builder->unplaced.count];
		const struct frame *frame = stack_frame(profile, stack);
		for (u32 i = frame->location_count; i--;)
			node = find_child(builder, node,
					  builder->labels[frame->first_location + i]);
		builder->placed[stack] = (struct placed_stack){ root + 1, node };
	}
	return node;
}

/* One root at a time, since a stack remembers only its last place. */
static void place_paths(struct builder *builder, call_paths *paths)
{
	AUTO_FREE struct keyed *order = reallocate(NULL, paths->count + 1, sizeof *order);
	for (size_t i = 0; i < paths->count; i++)
		order[i] = (struct keyed){ paths->items[i].root, i };
	sort_keyed(order, paths->count);
	for (size_t i = 0; i < paths->count; i++) {
		struct call_path *path = &paths->items[order[i].value];
		path->node = place_stack(builder, find_child(builder, 0, path->root), path->stack);
	}
}

static void lay_out(struct call_tree *tree, struct draft_node *drafts)
{
	for (size_t i = tree->count - 1; i; i--)
		drafts[drafts[i].parent].size += drafts[i].size;
	tree->nodes[0] = (struct call_node){ .end = tree->count };
	drafts[0] = (struct draft_node){ .next_position = 1 };
	for (struct draft_node *draft = drafts + 1; draft < drafts + tree->count; draft++) {
		struct draft_node *parent = &drafts[draft->parent];
		u32 position = parent->next_position;
		parent->next_position += draft->size;
		tree->nodes[position] = (struct call_node){
			.label = draft->label,
			.parent = parent->size,
			.end = position + draft->size,
		};
		draft->next_position = position + 1;
		draft->size = position;
	}
}

void call_tree_init(struct call_tree *tree, const struct profile *profile, const u32 *labels,
		    call_paths *paths)
{
	struct builder builder = {
		.profile = profile,
		.labels = labels,
		.placed = NEW_ARRAY(struct placed_stack, profile->stacks.count),
	};
	vector_reserve(&builder.nodes, profile->stacks.count);
	vector_push(&builder.nodes, (struct draft_node){ .size = 1 });
	place_paths(&builder, paths);
	id_map_deinit(&builder.later_children);
	vector_deinit(&builder.unplaced);
	free(builder.placed);

	tree->count = builder.nodes.count;
	tree->nodes = reallocate(NULL, tree->count, sizeof *tree->nodes);
	lay_out(tree, builder.nodes.items);
	vector_each(path, paths) {
		path->node = builder.nodes.items[path->node].size;
		amount_add(&tree->nodes[path->node].total, path->amount);
	}
	for (size_t i = tree->count - 1; i; i--)
		amount_add(&tree->nodes[tree->nodes[i].parent].total, tree->nodes[i].total);
	vector_deinit(&builder.nodes);
}

void call_tree_deinit(struct call_tree *tree)
{
	free(tree->nodes);
	*tree = (struct call_tree){ 0 };
}

struct amount call_tree_self(const struct call_tree *tree, u32 node)
{
	struct amount self = tree->nodes[node].total;
	call_tree_each_child(child, tree, node) self = amount_minus(self, tree->nodes[child].total);
	return self;
}
