/*
 * A frame stands for a set of walkers in the tree. Towards callees that is one node. Reversed,
 * a walker starts wherever samples end and climbs, and those that meet one function merge.
 */
#include "analysis/browse/frames.h"

#include "base/text.h"

struct walker {
	u32 node;
	u32 start; /* reversed: the node whose own samples it carries */
};

/* The walkers that stepped to one function. */
struct fork {
	u32 function;
	size_t count, first;
	struct compared total;
};

typedef VECTOR(struct walker) walker_vector;
typedef VECTOR(struct fork) fork_vector;

struct walk {
	const struct tree_sums *sums;
	const struct frame_options *options;
	struct shown_frames *shown;
	walker_vector walkers; /* of the frames that are still to be expanded */
	walker_vector stepped;
	u32 *fork_of; /* by function, plus 1; all 0 between uses */
	double min_weight;
};

static void step(struct walk *walk, const struct fork *from)
{
	const struct tree *tree = walk->sums->tree;
	walker_vector *stepped = &walk->stepped;
	stepped->count = 0;
	if (!walk->options->is_reversed) {
		u32 node = walk->walkers.items[from->first].node;
		for (u32 child = node + 1; child < tree->nodes[node].end;
		     child = tree->nodes[child].end)
			vector_push(stepped, (struct walker){ child });
	} else if (!from->function) {
		for (u32 node = 1; node < tree->count; node++)
			if (!compared_is_empty(tree_self(walk->sums, node)))
				vector_push(stepped, (struct walker){ node, node });
	} else {
		for (size_t i = from->first; i < from->first + from->count; i++) {
			struct walker walker = walk->walkers.items[i];
			walker.node = tree->nodes[walker.node].parent;
			if (walker.node)
				vector_push(stepped, walker);
		}
	}
}

static int compare_forks(const void *a, const void *b)
{
	return COMPARE(((const struct fork *)a)->function, ((const struct fork *)b)->function);
}

/* Adds the frame of `from`, and finds what follows it. Their walkers go on top of the others. */
static void expand(struct walk *walk, const struct fork *from, u32 depth, fork_vector *forks)
{
	const struct tree_node *nodes = walk->sums->tree->nodes;
	step(walk, from);
	vector_each(walker, &walk->stepped) {
		u32 function = nodes[walker->node].label;
		if (!walk->fork_of[function]) {
			vector_push(forks, (struct fork){ function });
			walk->fork_of[function] = forks->count;
		}
		struct fork *fork = &forks->items[walk->fork_of[function] - 1];
		fork->count++;
		compared_add(&fork->total, walker->start ? tree_self(walk->sums, walker->start) :
							   tree_total(walk->sums, walker->node));
	}
	struct shown_frame frame = { from->function, depth, from->total, from->total.selected };
	size_t end = walk->walkers.count;
	vector_each(fork, forks) {
		frame.self = amount_minus(frame.self, fork->total.selected);
		end += fork->count;
		fork->first = end;
	}
	vector_reserve(&walk->walkers, end);
	walk->walkers.count = end;
	for (size_t i = walk->stepped.count; i--;) {
		struct walker walker = walk->stepped.items[i];
		struct fork *fork = &forks->items[walk->fork_of[nodes[walker.node].label] - 1];
		walk->walkers.items[--fork->first] = walker;
	}
	vector_each(fork, forks)
		walk->fork_of[fork->function] = 0;
	vector_sort(forks, compare_forks);
	vector_push(&walk->shown->frames, frame);
}

static void descend(struct walk *walk, const fork_vector *forks, u32 depth)
{
	vector_each(fork, forks) {
		u64 weight = fork->total.selected.weight;
		if (!weight || (double)weight < walk->min_weight)
			continue;
		if (depth - walk->shown->zoomed > walk->options->most_rows) {
			walk->shown->is_cut = true;
			return;
		}
		size_t kept = walk->walkers.count;
		AUTO_VECTOR fork_vector next = { 0 };
		expand(walk, fork, depth, &next);
		descend(walk, &next, depth + 1);
		walk->walkers.count = kept;
	}
}

static const struct fork *find_zoom(const struct walk *walk, const fork_vector *forks, u32 depth)
{
	const text_vector *zoom = walk->options->zoom;
	if (depth >= zoom->count)
		return NULL;
	vector_each(fork, forks)
		if (fork->total.selected.weight &&
		    text_equal(store_key(walk->sums->tree->store, fork->function),
			       zoom->items[depth]))
			return fork;
	return NULL;
}

void shown_frames_init(struct shown_frames *shown, const struct tree_sums *sums,
		       const struct frame_options *options)
{
	*shown = (struct shown_frames){ 0 };
	AUTO_FREE u32 *fork_of = NEW_ARRAY(u32, sums->tree->store->functions.count);
	struct walk walk = { sums, options, shown, .fork_of = fork_of };
	vector_push(&walk.walkers, (struct walker){ 0 });
	struct fork zoomed = { .count = 1, .total = tree_total(sums, 0) };
	AUTO_VECTOR fork_vector forks = { 0 };
	for (;; shown->zoomed++) {
		expand(&walk, &zoomed, shown->zoomed, &forks);
		const struct fork *next = find_zoom(&walk, &forks, shown->zoomed);
		if (!next)
			break;
		zoomed = *next;
		memmove(walk.walkers.items, walk.walkers.items + zoomed.first,
			zoomed.count * sizeof(struct walker));
		walk.walkers.count = zoomed.count;
		zoomed.first = forks.count = 0;
	}
	walk.min_weight = options->min_share * (double)zoomed.total.selected.weight;
	descend(&walk, &forks, shown->zoomed + 1);
	vector_deinit(&walk.walkers);
	vector_deinit(&walk.stepped);
}

void shown_frames_deinit(struct shown_frames *shown)
{
	vector_deinit(&shown->frames);
}
