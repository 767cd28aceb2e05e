#include "view/folded.h"

#include <math.h>

#include "base/escape.h"

static void write_name(struct output *name, const char *text, char space)
{
	output_printable(name, *text ? text : "[unknown]");
	for (char *at = name->data; at < name->data + name->size; at++) {
		if (*at == ';')
			*at = ':';
		else if (*at == ' ')
			*at = space;
	}
}

static void name_function(const struct namer *namer, const struct profile *profile, u32 id,
			  struct output *name)
{
	const struct function *function = &profile->functions.items[id];
	write_name(name, profile_text(profile, function->name), ' ');
	if (namer != &folded_marked_names)
		return;
	if (function->is_inlined)
		output_text(name, "_[i]");
	else if (function->kind == CODE_KERNEL)
		output_text(name, "_[k]");
	else if (function->kind == CODE_JIT)
		output_text(name, "_[j]");
}

static void name_thread(const struct namer *namer, const struct profile *profile, u32 thread,
			struct output *name)
{
	write_name(name, profile_text(profile, profile->threads.items[thread].name), '_');
}

const struct namer folded_names = { name_function, name_thread };
const struct namer folded_marked_names = { name_function, name_thread };

/*
 * A node's own line and its callees' lines are sorted apart, because a sibling can fall between
 * them: "a", "a.b", "a;b".
 */
struct step {
	struct bytes name; /* of the node's first frame */
	size_t prefix_size;
	u64 value;
	u32 node;
	char next; /* what follows the name: ';', or '\0' at the end of a stack */
	bool is_own_line;
};

typedef VECTOR(struct step) step_stack;

static int compare_steps_backwards(const void *left, const void *right)
{
	const struct step *a = right, *b = left;
	size_t shared = MIN(a->name.size, b->name.size);
	int order = memcmp(a->name.data, b->name.data, shared);
	if (order)
		return order;
	u8 after_a = a->name.size > shared ? a->name.data[shared] : a->next;
	u8 after_b = b->name.size > shared ? b->name.data[shared] : b->next;
	return after_a != after_b ? COMPARE(after_a, after_b) : b->is_own_line - a->is_own_line;
}

static void push_children(step_stack *steps, const struct call_tree *tree,
			  const struct string_pool *names, u32 parent, size_t prefix_size,
			  bool counts_samples)
{
	size_t first = steps->count;
	call_tree_each_child(node, tree, parent)
	{
		struct amount self = call_tree_self(tree, node);
		const struct call_node *chain = &tree->nodes[node];
		struct step step = { names->strings.items[tree->labels[chain->first]], prefix_size,
				     counts_samples ? self.samples : self.weight,      node,
				     chain->first < chain->last ? ';' : '\0',	       true };
		if (!amount_is_empty(self))
			vector_push(steps, step);
		step.next = ';';
		step.is_own_line = false;
		if (tree->nodes[node].end > node + 1)
			vector_push(steps, step);
	}
	if (steps->count > first + 1)
		qsort(steps->items + first, steps->count - first, sizeof(struct step),
		      compare_steps_backwards);
}

void folded_write_count(struct output *out, const struct event *event, u64 count)
{
	bool has_fractions = !event->unit && event->scale >= 1e-9 && event->scale < 1;
	u64 units = has_fractions ? (u64)llround(1 / event->scale) : 1;
	output_char(out, ' ');
	output_decimal(out, count / units, 0);
	u64 fraction = count % units;
	if (fraction)
		output_char(out, '.');
	for (; fraction && units >= 10; fraction %= units) {
		units /= 10;
		output_decimal(out, fraction / units, 0);
	}
	output_char(out, '\n');
}

void folded_write(struct output *out, const struct profile *profile, const struct tally *tally,
		  u32 event, const struct namer *namer, bool counts_samples)
{
	CLEANUP(string_pool_deinit) struct string_pool names;
	string_pool_init(&names);
	CLEANUP(call_tree_deinit) struct call_tree tree;
	named_tree_init(&tree, &names, namer, profile, tally, event);

	AUTO_OUTPUT struct output line = OUTPUT_IN_MEMORY;
	AUTO_VECTOR step_stack steps = { 0 };
	push_children(&steps, &tree, &names, 0, 0, counts_samples);
	while (steps.count && !out->failure) {
		struct step step = steps.items[--steps.count];
		line.size = step.prefix_size;
		for (u32 at = tree.nodes[step.node].first; at <= tree.nodes[step.node].last; at++) {
			struct bytes name = names.strings.items[tree.labels[at]];
			output_bytes(&line, name.data, name.size);
			output_char(&line, ';');
		}
		if (!step.is_own_line) {
			push_children(&steps, &tree, &names, step.node, line.size, counts_samples);
			continue;
		}
		output_bytes(out, line.data, line.size - 1);
		folded_write_count(out, &profile->events.items[event], step.value);
	}
}
