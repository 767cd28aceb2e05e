/* A label's text is one letter, which keeps threads, kernel and user code apart, and then its name.
 */
#include "analysis/flame.h"

#include "analysis/named_tree.h"
#include "profile/wait_frames.h"

struct flame_namer {
	struct namer namer;
	bool hides_inlined;
};

static void name_function(const struct namer *namer, const struct profile *profile, u32 id,
			  struct output *name)
{
	const struct function *function = &profile->functions.items[id];
	if (function->is_inlined && CONTAINER_OF(namer, struct flame_namer, namer)->hides_inlined)
		return;
	output_char(name,
		    function->kind == CODE_KERNEL || function->kind == CODE_GUEST ? 'k' : 'u');
	output_text(name, profile_text(profile, function->name));
}

static void name_thread(const struct namer *namer, const struct profile *profile, u32 thread,
			struct output *name)
{
	output_char(name, 't');
	output_text(name, profile_text(profile, profile->threads.items[thread].name));
}

const char *flame_name(const struct flame *flame, u32 label)
{
	return label ? string_pool_text(&flame->names, label) + 1 : "all";
}

static int compare_labels(const void *context, u32 a, u32 b)
{
	const struct flame *flame = context;
	int order = strcmp(flame_name(flame, a), flame_name(flame, b));
	return order ? order :
		       *string_pool_text(&flame->names, a) - *string_pool_text(&flame->names, b);
}

enum flame_kind flame_kind_of(const struct profile *profile, u32 id)
{
	const struct function *function = &profile->functions.items[id];
	/* By name, so that folded text gets them too. */
	const char *name = function_name(profile, id);
	if (*name == '[' && strcmp(name, BLOCKED_FRAME_NAME) == 0)
		return FLAME_BLOCKED;
	if (*name == '[' && strcmp(name, RUNNABLE_FRAME_NAME) == 0)
		return FLAME_RUNNABLE;
	switch (function->kind) {
	case CODE_TRUNCATED:
		return FLAME_TRUNCATED;
	case CODE_KERNEL:
	case CODE_GUEST:
		return FLAME_KERNEL;
	case CODE_JIT:
		return !function->is_named  ? FLAME_UNNAMED :
		       function->is_inlined ? FLAME_INLINED_JIT :
					      FLAME_JIT;
	case CODE_INTERPRETED:
		return FLAME_INTERPRETED;
	default:
		return !function->is_named  ? FLAME_UNNAMED :
		       function->is_inlined ? FLAME_INLINED :
					      FLAME_NATIVE;
	}
}

static void describe_labels(struct flame *flame, const struct profile *profile,
			    const struct call_tree *tree, const struct namer *namer)
{
	vector_resize(&flame->labels, flame->names.strings.count);
	AUTO_OUTPUT struct output name = OUTPUT_IN_MEMORY;
	for (size_t i = 0; i < profile->functions.count; i++) {
		name.size = 0;
		name_function(namer, profile, i, &name);
		if (!name.size)
			continue;
		struct flame_label *label =
			&flame->labels
				 .items[string_pool_add_sized(&flame->names, name.data, name.size)];
		enum flame_kind kind = flame_kind_of(profile, i);
		label->kind = label->kind ? MIN(label->kind, kind) : kind;
	}
	AUTO_FREE u32 *counted_until = NEW_ARRAY(u32, flame->labels.count);
	for (u32 i = 0; i < tree->count; i++) {
		const struct call_node *node = &tree->nodes[i];
		for (const u32 *label = tree->labels + node->first;
		     label <= tree->labels + node->last; label++) {
			if (i >= counted_until[*label]) {
				flame->labels.items[*label].weight += node->total.weight;
				counted_until[*label] = node->end;
			}
		}
	}
}

static bool has_dropped_frames(const struct graph *graph)
{
	u64 onward = 0, kept = 0;
	vector_each(node, &graph->nodes) {
		onward += node->onward.weight;
		kept += node->depth ? node->total.weight : 0;
	}
	return kept != onward;
}

static void index_children(const struct graph *graph, struct id_map *children)
{
	for (size_t i = 1; i < graph->nodes.count; i++) {
		const struct graph_node *node = &graph->nodes.items[i];
		*id_map_insert(children, pair_key(node->parent, node->label), NULL) = i;
	}
}

/* By node of `other`: the node of `graph` with the same path, or UINT32_MAX. */
static u32 *match_nodes(const struct graph *graph, const struct graph *other)
{
	CLEANUP(id_map_deinit) struct id_map children = { 0 };
	index_children(graph, &children);
	u32 *matches = NEW_ARRAY(u32, other->nodes.count);
	for (size_t i = 1; i < other->nodes.count; i++) {
		const struct graph_node *node = &other->nodes.items[i];
		const u32 *match =
			id_map_find(&children, pair_key(matches[node->parent], node->label));
		matches[i] = match ? *match : UINT32_MAX;
	}
	return matches;
}

/* Most rare stacks are missing from any second recording, so only findings count. */
static u64 weight_gone(const struct graph *earlier, const struct graph *later, struct sampling old,
		       struct sampling new, size_t tests)
{
	AUTO_FREE u32 *matches = match_nodes(later, earlier);
	u64 weight = 0;
	for (size_t i = 1; i < earlier->nodes.count; i++) {
		const struct graph_node *node = &earlier->nodes.items[i];
		if (matches[i] == UINT32_MAX && matches[node->parent] != UINT32_MAX &&
		    change_test(old, node->total.weight, new, 0, tests).finding)
			weight += node->total.weight;
	}
	return weight;
}

static struct sampling sampling_of_source(const struct flame_source *source)
{
	return sampling_of(source->tally, source->event, tally_total(source->tally, source->event));
}

static void compare(struct flame *flame, const struct call_tree *tree,
		    const struct flame_source *source, const struct flame_source *before,
		    const struct namer *namer, struct graph_options options)
{
	CLEANUP(call_tree_deinit) struct call_tree earlier_tree;
	named_tree_init(&earlier_tree, &flame->names, namer, before->profile, before->tally,
			before->event);
	CLEANUP(call_graph_deinit) struct graph earlier = { 0 };
	CLEANUP(call_graph_deinit) struct graph later = { 0 };
	options.min_weight = 0;
	call_graph_of_tree(&earlier, &earlier_tree, &options);
	call_graph_of_tree(&later, tree, &options);
	size_t count = flame->graph.nodes.count;
	flame->changes = NEW_ARRAY(struct flame_change, count);
	AUTO_FREE u32 *matches = match_nodes(&flame->graph, &earlier);
	for (size_t i = 0; i < earlier.nodes.count; i++)
		if (matches[i] != UINT32_MAX)
			flame->changes[matches[i]].weight_before =
				earlier.nodes.items[i].total.weight;
	struct sampling old = sampling_of_source(before), new = sampling_of_source(source);
	flame->weight_gone = weight_gone(&earlier, &later, old, new, count);
	for (size_t i = 0; i < count; i++)
		flame->changes[i].change =
			change_test(old, flame->changes[i].weight_before, new,
				    flame->graph.nodes.items[i].total.weight, count);
}

void flame_init(struct flame *flame, const struct flame_source *source,
		const struct flame_source *before, const struct flame_options *options)
{
	*flame = (struct flame){ 0 };
	string_pool_init(&flame->names);
	struct flame_namer namer = { { name_function, name_thread }, options->hides_inlined };
	CLEANUP(call_tree_deinit) struct call_tree tree;
	named_tree_init(&tree, &flame->names, &namer.namer, source->profile, source->tally,
			source->event);
	describe_labels(flame, source->profile, &tree, &namer.namer);
	double min_weight = MIN(options->min_share, 1) * (double)tree.nodes->total.weight;
	struct graph_options graph_options = {
		.towards_callers = options->is_reversed,
		.min_weight = min_weight < 0x1p63 ? (u64)(min_weight + 0.999) : UINT64_MAX,
		.compare_labels = compare_labels,
		.context = flame,
	};
	graph_options.min_weight = MAX(graph_options.min_weight, 1);
	call_graph_of_tree(&flame->graph, &tree, &graph_options);
	flame->has_dropped_frames = has_dropped_frames(&flame->graph);
	if (before)
		compare(flame, &tree, source, before, &namer.namer, graph_options);
}

void flame_deinit(struct flame *flame)
{
	call_graph_deinit(&flame->graph);
	vector_deinit(&flame->labels);
	string_pool_deinit(&flame->names);
	free(flame->changes);
}
