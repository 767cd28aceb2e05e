#include "analysis/browse/tree.h"

struct draft {
	u32 label, parent;
};

/* Where a stack ends in the tree, under the group that it was last seen in. */
struct placement {
	u32 root; /* plus 1 */
	u32 node;
};

struct builder {
	const struct store *store;
	struct tree_shape shape;
	VECTOR(struct draft) drafts; /* a parent comes before its children */
	struct id_map later_children;
	struct placement *placements; /* by stack */
	u32_vector unplaced;
};

static u32 find_child(struct builder *builder, u32 parent, u32 label)
{
	struct draft wanted = { label, parent };
	u32 next = parent + 1;
	if (next == builder->drafts.count)
		vector_push(&builder->drafts, wanted);
	const struct draft *first = &builder->drafts.items[next];
	if (first->parent == parent && first->label == label)
		return next;
	u32 *child = id_map_insert(&builder->later_children, pair_key(parent, label), NULL);
	if (!*child) {
		*child = builder->drafts.count;
		vector_push(&builder->drafts, wanted);
	}
	return *child;
}

static u32 place_call(struct builder *builder, u32 node, u32 line)
{
	const struct store *store = builder->store;
	u32 function = store->lines.items[line].function;
	if (builder->shape.hides_kernel && store->functions.items[function].kind == FLAME_KERNEL)
		return node;
	u32 label = builder->shape.by_line ? line : function;
	for (u32 at = node; at && builder->shape.folding != FOLD_NONE;
	     at = builder->drafts.items[at].parent) {
		if (builder->drafts.items[at].label == label)
			return at;
		if (builder->shape.folding == FOLD_DIRECT)
			break;
	}
	return find_child(builder, node, label);
}

static u32 place_stack(struct builder *builder, u32 root, u32 stack)
{
	const struct stored_stack *stacks = builder->store->stacks.items;
	struct placement *placements = builder->placements;
	for (; stack && placements[stack].root != root + 1; stack = stacks[stack].parent)
		vector_push(&builder->unplaced, stack);
	u32 node = stack ? placements[stack].node : root;
	while (builder->unplaced.count) {
		stack = builder->unplaced.items[--builder->unplaced.count];
		node = place_call(builder, node, stacks[stack].line);
		placements[stack] = (struct placement){ root + 1, node };
	}
	return node;
}

static u32 group_of(const struct builder *builder, const struct stored_sample *sample)
{
	return builder->store->threads.items[sample->thread].groups[builder->shape.grouping];
}

/* One group at a time, since a stack remembers only its last place. */
static void place_series(struct builder *builder, const stored_samples *samples, u32 *nodes)
{
	size_t group_count = builder->store->functions.count;
	AUTO_FREE u32 *ends = NEW_ARRAY(u32, group_count + 1);
	vector_each(sample, samples)
		ends[group_of(builder, sample) + 1]++;
	for (size_t group = 1; group <= group_count; group++)
		ends[group] += ends[group - 1];
	AUTO_FREE u32 *order = NEW_ARRAY(u32, samples->count);
	for (size_t i = 0; i < samples->count; i++) {
		nodes[i] = samples->items[i].stack;
		order[ends[group_of(builder, &samples->items[i])]++] = i;
	}
	for (size_t group = 0, at = 0; group < group_count; group++) {
		u32 root = group && at < ends[group] ? find_child(builder, 0, group) : 0;
		for (; at < ends[group]; at++)
			nodes[order[at]] = place_stack(builder, root, nodes[order[at]]);
	}
}

/* Returns each draft's place in preorder. */
static u32 *lay_out(struct tree *tree, const struct draft *drafts)
{
	/* First a subtree's size, then where its next child goes. */
	AUTO_FREE u32 *room = NEW_ARRAY(u32, tree->count);
	u32 *places = NEW_ARRAY(u32, tree->count);
	for (size_t i = tree->count - 1; i; i--)
		room[drafts[i].parent] += room[i] + 1;
	tree->nodes = NEW_ARRAY(struct tree_node, tree->count + 1);
	tree->nodes[0].end = tree->count;
	room[0] = 1;
	for (size_t i = 1; i < tree->count; i++) {
		u32 parent = drafts[i].parent, place = room[parent];
		room[parent] += room[i] + 1;
		tree->nodes[place] =
			(struct tree_node){ drafts[i].label, places[parent], room[parent] };
		places[i] = place;
		room[i] = place + 1;
	}
	return places;
}

/* Turns each sample's draft into its leaf. */
static void number_leaves(struct tree *tree, u32 *places, size_t sample_count)
{
	AUTO_FREE bool *is_leaf = NEW_ARRAY(bool, tree->count);
	for (size_t i = 0; i < sample_count; i++)
		is_leaf[tree->leaves[i]] = true;
	for (size_t i = 0; i < tree->count; i++)
		tree->nodes[places[i] + 1].first_leaf = is_leaf[i];
	for (size_t i = 1; i <= tree->count; i++)
		tree->nodes[i].first_leaf += tree->nodes[i - 1].first_leaf;
	for (size_t i = 0; i < tree->count; i++)
		places[i] = tree->nodes[places[i]].first_leaf;
	for (size_t i = 0; i < sample_count; i++)
		tree->leaves[i] = places[tree->leaves[i]];
}

static size_t samples_before(const struct store *store, size_t series)
{
	size_t count = 0;
	for (size_t i = 0; i < series; i++)
		count += store->series.items[i].samples.count;
	return count;
}

static void tree_init(struct tree *tree, const struct store *store, struct tree_shape shape)
{
	size_t sample_count = samples_before(store, store->series.count);
	*tree = (struct tree){ store, shape, store->version,
			       .leaves = NEW_ARRAY(u32, sample_count) };
	struct builder builder = { store, shape,
				   .placements = NEW_ARRAY(struct placement, store->stacks.count) };
	vector_push(&builder.drafts, (struct draft){ 0 });
	for (size_t i = 0; i < store->series.count; i++)
		place_series(&builder, &store->series.items[i].samples,
			     tree->leaves + samples_before(store, i));
	free(builder.placements);
	vector_deinit(&builder.unplaced);
	id_map_deinit(&builder.later_children);

	tree->count = builder.drafts.count;
	AUTO_FREE u32 *places = lay_out(tree, builder.drafts.items);
	vector_deinit(&builder.drafts);
	number_leaves(tree, places, sample_count);
}

static void tree_deinit(struct tree *tree)
{
	free(tree->nodes);
	free(tree->leaves);
	*tree = (struct tree){ 0 };
}

static bool has_shape(const struct tree *tree, struct tree_shape shape)
{
	return tree->nodes && tree->shape.grouping == shape.grouping &&
	       tree->shape.folding == shape.folding && tree->shape.by_line == shape.by_line &&
	       tree->shape.hides_kernel == shape.hides_kernel;
}

const struct tree *tree_cache_get(struct tree_cache *cache, const struct store *store,
				  struct tree_shape shape)
{
	size_t at = 0;
	while (at + 1 < ARRAY_SIZE(cache->trees) && !has_shape(&cache->trees[at], shape))
		at++;
	struct tree tree = cache->trees[at];
	if (!has_shape(&tree, shape) || tree.version != store->version) {
		tree_deinit(&tree);
		tree_init(&tree, store, shape);
	}
	memmove(cache->trees + 1, cache->trees, at * sizeof tree);
	cache->trees[0] = tree;
	return cache->trees;
}

void tree_cache_deinit(struct tree_cache *cache)
{
	for (size_t i = 0; i < ARRAY_SIZE(cache->trees); i++)
		tree_deinit(&cache->trees[i]);
}

static struct amount *sum_selection(const struct tree *tree, const struct selection *selection)
{
	size_t leaf_count = tree->nodes[tree->count].first_leaf;
	struct amount *sums = NEW_ARRAY(struct amount, leaf_count + 1);
	if (!selection->series)
		return sums;
	const struct stored_sample *samples = selection->series->samples.items;
	const u32 *leaves =
		tree->leaves +
		samples_before(tree->store, selection->series - tree->store->series.items);
	selection_each(at, selection) {
		amount_add(&sums[leaves[at] + 1], stored_amount(&samples[at]));
	}
	for (size_t i = 1; i <= leaf_count; i++)
		amount_add(&sums[i], sums[i - 1]);
	return sums;
}

void tree_sums_init(struct tree_sums *sums, const struct tree *tree,
		    const struct selection *selected, const struct selection *baseline)
{
	*sums = (struct tree_sums){ tree, sum_selection(tree, selected),
				    baseline ? sum_selection(tree, baseline) : NULL };
}

void tree_sums_deinit(struct tree_sums *sums)
{
	free(sums->selected);
	free(sums->baseline);
}
