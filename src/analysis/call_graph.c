/*
 * Each node of the graph stands for a set of walkers, which are places in the tree. They all take
 * a step, those that meet the same label form a child, and a child that is too light is dropped.
 */
#include "analysis/call_graph.h"

struct walker {
	struct amount amount;
	u32 node : 31;
	u32 only_ends : 1; /* towards callees it follows just its ends, or else all but them */
	u32 position; /* of a frame in the node */
	u32 limit; /* the last position of the node, in the direction of the walk */
	u32 label;
	u32 first_end, last_end; /* the seeds' ends under the node; the last is excluded */
};

/* A node of the graph that has yet to be added. */
struct pending_node {
	struct amount total;
	u32 label;
	u32 parent;
	size_t first_walker, walker_count;
	size_t walkers_in_use; /* by it, its siblings and its ancestors' siblings */
};

struct graph_work {
	const struct call_node *nodes;
	const u32 *labels;
	const struct graph_seeds *seeds;
	const struct graph_options *options;
	VECTOR(struct walker) walkers, stepped;
	VECTOR(struct pending_node) pending, children;
	u32_vector child_of_label; /* plus 1 */
};

static u32 first_end_from(const struct graph_seeds *seeds, u32 low, u32 high, u32 node)
{
	while (low < high) {
		u32 middle = low + (high - low) / 2;
		if (seeds->ends[middle].node < node)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct amount sum_of_ends(const struct graph_seeds *seeds, u32 first, u32 last)
{
	return first == last ? (struct amount){ 0 } :
			       amount_minus(seeds->ends[last].before, seeds->ends[first].before);
}

/* `around` is a walker at or above the node. */
static inline struct walker walker_at(const struct graph_seeds *seeds,
				      const struct call_node *nodes, u32 node,
				      const struct walker *around)
{
	u32 first = first_end_from(seeds, around->first_end, around->last_end, node);
	u32 last = first_end_from(seeds, first, around->last_end, nodes[node].end);
	struct amount own = sum_of_ends(seeds, first, last);
	return (struct walker){
		.amount = around->only_ends ? own : amount_minus(nodes[node].total, own),
		.node = node,
		.position = nodes[node].first,
		.limit = nodes[node].last,
		.only_ends = around->only_ends,
		.first_end = first,
		.last_end = last,
	};
}

static inline void add_stepped_at(struct graph_work *work, const struct walker *walker,
				  u32 position)
{
	__builtin_prefetch(&work->labels[position]);
	vector_push(&work->stepped, *walker);
	vector_last(&work->stepped)->position = position;
}

static inline void add_stepped(struct graph_work *work, struct walker walker)
{
	if (!amount_is_empty(walker.amount))
		add_stepped_at(work, &walker, walker.position);
}

static struct walker walker_from_end(const struct call_node *nodes, u32 node, struct amount amount)
{
	return (struct walker){ amount, node, .position = nodes[node].last,
				.limit = nodes[node].first };
}

static inline void step_to_callees(struct graph_work *work, const struct walker *walker)
{
	if (walker->position < walker->limit) {
		add_stepped_at(work, walker, walker->position + 1);
		return;
	}
	call_tree_each_child(child, work, walker->node)
		add_stepped(work, walker_at(work->seeds, work->nodes, child, walker));
}

static inline void step_to_caller(struct graph_work *work, struct walker walker)
{
	if (walker.position-- == walker.limit) {
		u32 parent = work->nodes[walker.node].parent;
		if (parent == work->seeds->root)
			return;
		walker = walker_from_end(work->nodes, parent, walker.amount);
	}
	if (work->stepped.count && vector_last(&work->stepped)->position == walker.position)
		amount_add(&vector_last(&work->stepped)->amount, walker.amount);
	else
		add_stepped(work, walker);
}

static struct amount gather_children(struct graph_work *work, u32 parent)
{
	struct amount onward = { 0 };
	work->children.count = 0;
	const u32 *relabel = work->options->relabel;
	vector_each(walker, &work->stepped) {
		u32 label = work->labels[walker->position];
		walker->label = relabel ? relabel[label] : label;
		u32 *index = vector_at(&work->child_of_label, walker->label);
		if (!*index) {
			vector_push(&work->children, (struct pending_node){ .label = walker->label,
									    .parent = parent });
			*index = work->children.count;
		}
		amount_add(&work->children.items[*index - 1].total, walker->amount);
		work->children.items[*index - 1].walker_count++;
		amount_add(&onward, walker->amount);
	}
	return onward;
}

/* Gives each child that is kept its walkers. The others are left with none. */
static void share_out_walkers(struct graph_work *work, u64 min_weight)
{
	size_t used = work->walkers.count;
	vector_each(child, &work->children) {
		child->first_walker = used;
		if (child->total.weight >= min_weight)
			used += child->walker_count;
		else
			work->child_of_label.items[child->label] = 0;
		child->walker_count = 0;
	}
	if (used == work->walkers.count)
		return;
	vector_reserve(&work->walkers, used);
	work->walkers.count = used;
	vector_each(walker, &work->stepped) {
		u32 index = work->child_of_label.items[walker->label];
		if (index) {
			struct pending_node *child = &work->children.items[index - 1];
			work->walkers.items[child->first_walker + child->walker_count++] = *walker;
		}
	}
}

static int compare_backwards(const void *left, const void *right, void *context)
{
	const struct pending_node *a = right, *b = left;
	const struct graph_options *options = ((struct graph_work *)context)->options;
	if (options->heaviest_first && a->total.weight != b->total.weight)
		return COMPARE(b->total.weight, a->total.weight);
	return options->compare_labels(options->context, a->label, b->label);
}

/* Turns the walkers that have just stepped into pending children of `parent`. */
static struct amount queue_children(struct graph_work *work, u32 parent)
{
	struct amount onward = gather_children(work, parent);
	u64 relative = (u64)(work->options->min_share * (double)onward.weight);
	share_out_walkers(work, MAX(work->options->min_weight, relative));
	work->stepped.count = 0;
	size_t first = work->pending.count;
	vector_each(child, &work->children) {
		work->child_of_label.items[child->label] = 0;
		child->walkers_in_use = work->walkers.count;
		if (child->walker_count)
			vector_push(&work->pending, *child);
	}
	if (work->pending.count > first + 1)
		qsort_r(work->pending.items + first, work->pending.count - first,
			sizeof(struct pending_node), compare_backwards, work);
	return onward;
}

static void grow(struct graph *graph)
{
	struct graph_work *work = graph->work;
	struct amount all = queue_children(work, 0);
	vector_push(&graph->nodes, (struct graph_node){ all, all, .end = 1 });
	while (work->pending.count) {
		struct pending_node next = work->pending.items[--work->pending.count];
		work->walkers.count = next.walkers_in_use;
		const struct walker *walker = work->walkers.items + next.first_walker;
		for (size_t i = 0; i < next.walker_count; i++) {
			if (i + PREFETCH_DISTANCE < next.walker_count)
				__builtin_prefetch(
					&work->nodes[walker[i + PREFETCH_DISTANCE].node]);
			if (work->options->towards_callers)
				step_to_caller(work, walker[i]);
			else
				step_to_callees(work, &walker[i]);
		}
		u32 index = graph->nodes.count;
		struct graph_node node = { next.total, queue_children(work, index),
					   next.label, next.parent,
					   index + 1,  graph->nodes.items[next.parent].depth + 1 };
		vector_push(&graph->nodes, node);
	}
	for (const struct graph_node *node = vector_last(&graph->nodes); node > graph->nodes.items;
	     node--) {
		struct graph_node *parent = &graph->nodes.items[node->parent];
		parent->end = MAX(parent->end, node->end);
	}
}

static struct graph_work *begin(struct graph *graph, const struct call_tree *tree,
				const struct graph_seeds *seeds,
				const struct graph_options *options)
{
	if (!graph->work)
		graph->work = NEW(struct graph_work);
	graph->nodes.count = 0;
	graph->work->walkers.count = 0;
	graph->work->nodes = tree->nodes;
	graph->work->labels = tree->labels;
	graph->work->seeds = seeds;
	graph->work->options = options;
	return graph->work;
}

void call_graph_of_tree(struct graph *graph, const struct call_tree *tree,
			const struct graph_options *options)
{
	static const struct graph_seeds none;
	struct graph_work *work = begin(graph, tree, &none, options);
	if (!options->towards_callers)
		step_to_callees(work, &(struct walker){ 0 });
	for (u32 node = 1; options->towards_callers && node < tree->count; node++)
		add_stepped(work, walker_from_end(tree->nodes, node, call_tree_self(tree, node)));
	grow(graph);
}

PREFETCHING prefetch_visit(const struct graph_seeds *seeds, const struct call_node *nodes,
			   size_t visit)
{
	if (visit + 2 * PREFETCH_DISTANCE < seeds->visit_count)
		__builtin_prefetch(&nodes[seeds->visits[visit + 2 * PREFETCH_DISTANCE].node]);
}

static struct walker visitor(const struct graph_seeds *seeds, const struct call_node *nodes,
			     size_t visit)
{
	struct walker walker = walker_at(seeds, nodes, seeds->visits[visit].node,
					 &(struct walker){ .last_end = seeds->end_count });
	walker.position = seeds->visits[visit].first;
	return walker;
}

/* In a recursion, a sample is drawn from its outermost visit. */
static void seed_towards_callees(struct graph_work *work)
{
	const struct graph_seeds *seeds = work->seeds;
	struct walker own = { .node = seeds->root,
			      .only_ends = true,
			      .last_end = seeds->end_count };
	if (seeds->end_count)
		step_to_callees(work, &own);
	for (size_t i = 0, covered = 0; i < seeds->visit_count; i++) {
		prefetch_visit(seeds, work->nodes, i);
		if (seeds->visits[i].node < covered)
			continue;
		covered = work->nodes[seeds->visits[i].node].end;
		add_stepped(work, visitor(seeds, work->nodes, i));
	}
}

/* Passes over what was inlined into the entry. */
static struct walker at_own_label(const struct graph_work *work, struct walker end)
{
	const u32 *relabel = work->options->relabel;
	u32 wanted = work->options->own_label;
	for (struct walker walker = end; wanted && walker.node != work->seeds->root;) {
		u32 label = work->labels[walker.position];
		if (relabel ? relabel[label] == relabel[wanted] : label == wanted)
			return walker;
		if (walker.position-- == walker.limit)
			walker = walker_from_end(work->nodes, work->nodes[walker.node].parent,
						 end.amount);
	}
	return end;
}

/* Here it is drawn from its innermost, so each visit gives up what the visits under it hold. */
static void seed_towards_callers(struct graph_work *work)
{
	const struct graph_seeds *seeds = work->seeds;
	AUTO_VECTOR VECTOR(struct walker) open = { 0 };
	for (size_t i = 0; i <= seeds->visit_count; i++) {
		u32 node = i < seeds->visit_count ? seeds->visits[i].node : UINT32_MAX;
		while (open.count && work->nodes[vector_last(&open)->node].end <= node)
			add_stepped(work, open.items[--open.count]);
		if (i == seeds->visit_count)
			break;
		struct walker walker = visitor(seeds, work->nodes, i);
		walker.position = seeds->visits[i].last;
		walker.limit = work->nodes[node].first;
		if (open.count)
			vector_last(&open)->amount =
				amount_minus(vector_last(&open)->amount, walker.amount);
		vector_push(&open, walker);
	}
	for (size_t i = 0; i < seeds->end_count; i++)
		add_stepped(work,
			    at_own_label(work, walker_from_end(work->nodes, seeds->ends[i].node,
							       sum_of_ends(seeds, i, i + 1))));
}

void call_graph_of_seeds(struct graph *graph, const struct call_tree *tree,
			 const struct graph_seeds *seeds, const struct graph_options *options)
{
	struct graph_work *work = begin(graph, tree, seeds, options);
	if (options->towards_callers)
		seed_towards_callers(work);
	else
		seed_towards_callees(work);
	grow(graph);
}

struct amount graph_seeds_total(const struct graph_seeds *seeds, const struct call_tree *tree)
{
	struct amount total = sum_of_ends(seeds, 0, seeds->end_count);
	for (size_t i = 0, covered = 0; i < seeds->visit_count; i++) {
		prefetch_visit(seeds, tree->nodes, i);
		if (seeds->visits[i].node < covered)
			continue;
		covered = tree->nodes[seeds->visits[i].node].end;
		amount_add(&total, visitor(seeds, tree->nodes, i).amount);
	}
	return total;
}

void call_graph_deinit(struct graph *graph)
{
	struct graph_work *work = graph->work;
	if (work) {
		vector_deinit(&work->walkers);
		vector_deinit(&work->stepped);
		vector_deinit(&work->pending);
		vector_deinit(&work->children);
		vector_deinit(&work->child_of_label);
	}
	free(work);
	vector_deinit(&graph->nodes);
	graph->work = NULL;
}
