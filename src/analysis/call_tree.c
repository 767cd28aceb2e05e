/*
 * Frames first get positions in the order in which they are met. A frame's first child is usually
 * the next position; any other child starts a run, and is found through a hash table. The runs are
 * then cut into nodes wherever a stack forks or ends.
 */
#include "analysis/call_tree.h"

#include "base/sort.h"

/* On a label while the tree is built, so that it is not taken for its predecessor's child. */
#define STARTS_RUN (UINT32_C(1) << 31)

struct run {
	u32 first, parent; /* positions */
};

struct builder {
	const struct profile *profile;
	const u32 *label_of_location;
	u32 *label_of_frame; /* 0 unless the frame has exactly one */
	u32_vector labels;
	VECTOR(struct run) runs;
	struct id_map run_starts; /* by parent and label */
	u32 *position_of_stack; /* from an earlier root if it is below `root_floor` */
	u32 root_floor;
	u32 *unplaced;
	u32_vector roots; /* positions */
};

/* The positions at which nodes end. */
struct cuts {
	u64 *bits;
	u32 *earlier; /* by word: the bits in the words before it */
	size_t words;
};

/* A node in the order of positions, in which its parent comes before it. */
struct draft_node {
	u32 last, parent;
	u32 size; /* of its subtree, and then its place in preorder */
	u32 next_place;
};

static u32 find_child(struct builder *builder, u32 parent, u32 label)
{
	u32_vector *labels = &builder->labels;
	if (!label)
		return parent;
	if (parent + 1 == labels->count)
		vector_push(labels, label);
	if (labels->items[parent + 1] == label)
		return parent + 1;
	u32 *start = id_map_insert(&builder->run_starts, pair_key(parent, label), NULL);
	if (!*start) {
		*start = labels->count;
		vector_push(&builder->runs, (struct run){ *start, parent });
		vector_push(labels, label | STARTS_RUN);
	}
	return *start;
}

static u32 place_frame(struct builder *builder, u32 position, u32 id)
{
	if (builder->label_of_frame[id])
		return find_child(builder, position, builder->label_of_frame[id]);
	const struct frame *frame = &builder->profile->frames.items[id];
	for (u32 i = frame->location_count; i--;)
		position = find_child(builder, position,
				      builder->label_of_location[frame->first_location + i]);
	return position;
}

static u32 place_stack(struct builder *builder, u32 root, u32 stack)
{
	if (!stack)
		return place_frame(builder, root, 0);
	const struct stack *stacks = builder->profile->stacks.items;
	const u32 *label_of_frame = builder->label_of_frame, floor = builder->root_floor;
	u32 *placed = builder->position_of_stack, *unplaced = builder->unplaced;
	size_t left = 0;
	for (; stack && placed[stack] < floor; stack = stacks[stack].parent)
		unplaced[left++] = stack;
	u32 position = stack ? placed[stack] : root;
	while (left) {
		stack = unplaced[--left];
		placed[stack] = position = place_frame(builder, position, stacks[stack].frame);
		if (position + 1 != builder->labels.count)
			continue;
		/* Nothing lies under the newest position, so the rest needs no search. */
		vector_reserve(&builder->labels, builder->labels.count + left);
		u32 *labels = builder->labels.items;
		for (; left && label_of_frame[stacks[unplaced[left - 1]].frame]; left--) {
			labels[++position] = label_of_frame[stacks[unplaced[left - 1]].frame];
			placed[unplaced[left - 1]] = position;
		}
		builder->labels.count = position + 1;
	}
	return position;
}

/* One root at a time, since a stack remembers only its last position. */
static void place_paths(struct builder *builder, call_paths *paths)
{
	AUTO_FREE struct keyed *order = reallocate(NULL, paths->count, sizeof *order);
	for (size_t i = 0; i < paths->count; i++)
		order[i] = (struct keyed){ paths->items[i].root, i };
	sort_keyed(order, paths->count);
	for (size_t i = 0; i < paths->count; i++) {
		struct call_path *path = &paths->items[order[i].value];
		if (!i || order[i].key != order[i - 1].key) {
			builder->root_floor = builder->labels.count;
			vector_push(&builder->roots, find_child(builder, 0, path->root));
		}
		path->node = place_stack(builder, *vector_last(&builder->roots), path->stack);
	}
}

static void add_cut(struct cuts *cuts, u32 position)
{
	cuts->bits[position / 64] |= UINT64_C(1) << position % 64;
}

static u32 draft_at(const struct cuts *cuts, u32 position)
{
	u64 below = (UINT64_C(1) << position % 64) - 1;
	return cuts->earlier[position / 64] +
	       __builtin_popcountll(cuts->bits[position / 64] & below);
}

/* Returns the number of nodes. */
static size_t find_cuts(struct cuts *cuts, const struct builder *builder, const call_paths *paths)
{
	cuts->words = builder->labels.count / 64 + 1;
	cuts->bits = NEW_ARRAY(u64, cuts->words);
	cuts->earlier = NEW_ARRAY(u32, cuts->words);
	add_cut(cuts, 0);
	vector_each(root, &builder->roots)
		add_cut(cuts, *root);
	/* A run's own last position is the end of the path that made it. */
	vector_each(run, &builder->runs)
		add_cut(cuts, run->parent);
	vector_each(path, paths)
		add_cut(cuts, path->node);
	size_t count = 0;
	for (size_t i = 0; i < cuts->words; i++) {
		cuts->earlier[i] = count;
		count += __builtin_popcountll(cuts->bits[i]);
	}
	return count;
}

static void draft_nodes(struct draft_node *drafts, const struct cuts *cuts, struct builder *builder)
{
	u32 count = 0;
	for (size_t i = 0; i < cuts->words; i++)
		for (u64 bits = cuts->bits[i]; bits; bits &= bits - 1, count++)
			drafts[count] =
				(struct draft_node){ i * 64 + __builtin_ctzll(bits), count - 1, 1 };
	vector_each(run, &builder->runs) {
		drafts[draft_at(cuts, run->first)].parent = draft_at(cuts, run->parent);
		builder->labels.items[run->first] &= ~STARTS_RUN;
	}
}

static void lay_out(struct call_tree *tree, struct draft_node *drafts)
{
	for (size_t i = tree->count - 1; i; i--)
		drafts[drafts[i].parent].size += drafts[i].size;
	tree->nodes[0] = (struct call_node){ .end = tree->count };
	drafts[0] = (struct draft_node){ .next_place = 1 };
	for (struct draft_node *draft = drafts + 1; draft < drafts + tree->count; draft++) {
		struct draft_node *parent = &drafts[draft->parent];
		u32 place = parent->next_place;
		parent->next_place += draft->size;
		tree->nodes[place] = (struct call_node){
			.first = draft[-1].last + 1,
			.last = draft->last,
			.parent = parent->size,
			.end = place + draft->size,
		};
		draft->next_place = place + 1;
		draft->size = place;
	}
}

static void make_nodes(struct call_tree *tree, struct builder *builder, call_paths *paths)
{
	struct cuts cuts;
	tree->count = find_cuts(&cuts, builder, paths);
	tree->nodes = reallocate(NULL, tree->count, sizeof *tree->nodes);
	AUTO_FREE struct draft_node *drafts = NEW_ARRAY(struct draft_node, tree->count);
	draft_nodes(drafts, &cuts, builder);
	lay_out(tree, drafts);
	vector_each(path, paths) {
		path->node = drafts[draft_at(&cuts, path->node)].size;
		amount_add(&tree->nodes[path->node].total, path->amount);
	}
	for (size_t i = tree->count - 1; i; i--)
		amount_add(&tree->nodes[tree->nodes[i].parent].total, tree->nodes[i].total);
	free(cuts.bits);
	free(cuts.earlier);
}

void call_tree_init(struct call_tree *tree, const struct profile *profile, const u32 *labels,
		    call_paths *paths)
{
	struct builder builder = {
		.profile = profile,
		.label_of_location = labels,
		.label_of_frame = NEW_ARRAY(u32, profile->frames.count),
		.position_of_stack = NEW_ARRAY(u32, profile->stacks.count),
		.unplaced = reallocate(NULL, profile->stacks.count, sizeof(u32)),
	};
	for (size_t i = 0; i < profile->frames.count; i++)
		if (profile->frames.items[i].location_count == 1)
			builder.label_of_frame[i] = labels[profile->frames.items[i].first_location];
	vector_reserve(&builder.labels, profile->stacks.count + profile->stacks.count / 8);
	vector_push(&builder.labels, 0);
	place_paths(&builder, paths);
	free(builder.label_of_frame);
	free(builder.position_of_stack);
	free(builder.unplaced);
	id_map_deinit(&builder.run_starts);

	make_nodes(tree, &builder, paths);
	tree->labels = builder.labels.items;
	vector_deinit(&builder.runs);
	vector_deinit(&builder.roots);
}

void call_tree_deinit(struct call_tree *tree)
{
	free(tree->nodes);
	free(tree->labels);
	*tree = (struct call_tree){ 0 };
}

struct amount call_tree_self(const struct call_tree *tree, u32 node)
{
	struct amount self = tree->nodes[node].total;
	call_tree_each_child(child, tree, node) self = amount_minus(self, tree->nodes[child].total);
	return self;
}
