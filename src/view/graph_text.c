#include "view/graph_text.h"

#include "base/escape.h"
#include "base/text.h"
#include "view/number_text.h"

#define MARGIN "            "
#define COLUMN_WIDTH 11

struct printer {
	struct output *out;
	const struct graph_node *nodes;
	const struct table *table;
	const struct graph_style *style;
	struct output prefix; /* the margin, then a column for each fork above */
};

static bool choose(const char *word, const char *const *names, size_t count, int *chosen)
{
	for (size_t i = 0; i < count; i++) {
		if (names[i] && text_starts_with(names[i], word)) {
			*chosen = (int)i;
			return true;
		}
	}
	return false;
}

static bool parse_word(struct graph_style *style, const char *word)
{
	static const char *const shapes[] = { "none", "graph", "fractal", "flat", "folded" };
	static const char *const orders[] = { NULL, "caller", "callee" };
	static const char *const frames[] = { "function", "address", "srcline" };
	static const char *const values[] = { "percent", "period", "count" };
	int chosen;
	if (choose(word, shapes, ARRAY_SIZE(shapes), &chosen))
		style->shape = chosen;
	else if (choose(word, orders, ARRAY_SIZE(orders), &chosen))
		style->order = chosen;
	else if (choose(word, frames, ARRAY_SIZE(frames), &chosen))
		style->by_line = chosen;
	else if (choose(word, values, ARRAY_SIZE(values), &chosen))
		style->value = chosen;
	else
		return false;
	return true;
}

struct error *graph_style_parse(struct graph_style *style, const char *text)
{
	CLEANUP(text_vector_deinit) text_vector words = { 0 };
	text_split(text, ',', &words);
	style->is_chosen = true;
	bool has_threshold = false;
	vector_each(word, &words) {
		if (parse_word(style, *word))
			continue;
		if (has_threshold ?
			    !parse_unsigned(*word, &style->max_branches) :
			    !parse_real(*word, &style->min_percent) || style->min_percent < 0)
			return error_hint(
				error_usage("'%s' is no part of a call graph's style", *word),
				"give any of graph|fractal|flat|folded|none, THRESHOLD[,LIMIT], "
				"caller|callee, function|srcline, percent|period|count");
		style->has_threshold = has_threshold = true;
	}
	return NULL;
}

bool graph_build(struct graph *graph, const struct table *table, const struct entry *entry,
		 const struct graph_style *style)
{
	struct graph_options options = { .towards_callers = style->order == ORDER_CALLEE };
	double share = MIN(style->min_percent, 100) / 100;
	if (style->shape == GRAPH_FRACTAL)
		options.min_share = share;
	else
		options.min_weight = (u64)(share * (double)table->total.weight);
	if (!table->graph_labels || !entry || !entry->seeds.root ||
	    entry->total.weight < options.min_weight)
		return false;
	table_graph(table, entry, options, graph);
	return true;
}

static void write_name(const struct printer *printer, u32 node)
{
	const struct profile *profile = printer->table->profile;
	const struct location *place = &printer->table->places.items[printer->nodes[node].label];
	output_printable(printer->out, function_name(profile, place->function));
	if (place->file) {
		output_char(printer->out, ' ');
		const char *path = profile_text(profile, place->file);
		output_printable(printer->out,
				 printer->table->keys->full_source_path ? path : path_base(path));
		output_char(printer->out, ':');
		output_decimal(printer->out, place->line, 0);
	}
	if (profile->functions.items[place->function].is_inlined)
		output_text(printer->out, " (inlined)");
}

static void write_value(const struct printer *printer, struct amount amount, u64 whole)
{
	enum graph_value value = printer->style->value;
	if (value == GRAPH_PERCENT) {
		output_hundredths(printer->out, percent_of(amount.weight, whole), 0);
		output_char(printer->out, '%');
	} else {
		output_decimal(printer->out, value == GRAPH_COUNT ? amount.samples : amount.weight,
			       0);
	}
}

static void write_prefix(const struct printer *printer)
{
	output_bytes(printer->out, printer->prefix.data, printer->prefix.size);
}

static bool is_only_way_on(const struct graph_node *nodes, u32 node)
{
	return nodes[node].end > node + 1 &&
	       nodes[node + 1].total.samples == nodes[node].total.samples &&
	       nodes[node + 1].total.weight == nodes[node].total.weight;
}

/* The frames that follow `node` with no fork, one a line. Returns the last. */
static u32 write_chain(const struct printer *printer, u32 node)
{
	while (is_only_way_on(printer->nodes, node)) {
		write_prefix(printer);
		write_name(printer, ++node);
		output_char(printer->out, '\n');
	}
	return node;
}

/* Begins a branch, and leaves the prefix with its column added. */
static void write_branch_head(struct printer *printer, struct amount amount, u32 fork, bool is_last)
{
	write_prefix(printer);
	output_text(printer->out, "|          \n");
	write_prefix(printer);
	output_text(printer->out, is_last ? " --" : "|--");
	write_value(printer, amount,
		    printer->style->shape == GRAPH_FRACTAL ? printer->nodes[fork].onward.weight :
							     printer->table->total.weight);
	output_text(printer->out, "--");
	output_char(&printer->prefix, is_last ? ' ' : '|');
	output_repeat(&printer->prefix, ' ', COLUMN_WIDTH - 1);
}

struct fork {
	u32 node, next_child;
	u64 shown;
	struct amount unshown;
	size_t prefix_size;
};

static void write_forks(struct printer *printer, u32 top)
{
	const struct graph_node *nodes = printer->nodes;
	AUTO_VECTOR VECTOR(struct fork) forks = { 0 };
	vector_push(&forks,
		    (struct fork){ top, top + 1, 0, nodes[top].onward, printer->prefix.size });
	while (forks.count) {
		struct fork *fork = vector_last(&forks);
		u32 child = fork->next_child;
		printer->prefix.size = fork->prefix_size;
		bool shows_rest = printer->style->shape == GRAPH_FRACTAL;
		if (child == nodes[fork->node].end) {
			if (shows_rest && fork->shown && fork->unshown.weight) {
				write_branch_head(printer, fork->unshown, fork->node, true);
				output_text(printer->out, "[...]\n");
			}
			forks.count--;
			continue;
		}
		fork->unshown = amount_minus(fork->unshown, nodes[child].total);
		fork->next_child = ++fork->shown == printer->style->max_branches ?
					   nodes[fork->node].end :
					   nodes[child].end;
		write_branch_head(printer, nodes[child].total, fork->node,
				  fork->next_child == nodes[fork->node].end &&
					  !(shows_rest && fork->unshown.weight));
		write_name(printer, child);
		output_char(printer->out, '\n');
		u32 last = write_chain(printer, child);
		vector_push(&forks, (struct fork){ last, last + 1, 0, nodes[last].onward,
						   printer->prefix.size });
	}
}

static void write_tree(struct printer *printer)
{
	const struct graph_node *nodes = printer->nodes;
	output_text(&printer->prefix, MARGIN);
	u32 top = printer->style->omits_entry && is_only_way_on(nodes, 0);
	if (is_only_way_on(nodes, top)) {
		output_text(printer->out, MARGIN "|\n" MARGIN "---");
		write_name(printer, top + 1);
		output_char(printer->out, '\n');
		output_text(&printer->prefix, "   ");
		top = write_chain(printer, top + 1);
	}
	write_forks(printer, top);
	if (nodes[0].end > 1)
		output_char(printer->out, '\n');
}

static struct amount ending_at(const struct graph_node *node)
{
	return amount_minus(node->total, node->onward);
}

static int compare_endings(const void *left, const void *right, void *context)
{
	const struct graph_node *nodes = ((const struct printer *)context)->nodes;
	u32 a = *(const u32 *)left, b = *(const u32 *)right;
	int order = COMPARE(ending_at(&nodes[b]).weight, ending_at(&nodes[a]).weight);
	return order ? order : COMPARE(a, b);
}

static void write_stack(const struct printer *printer, u32 node)
{
	bool is_flat = printer->style->shape == GRAPH_FLAT;
	output_repeat(printer->out, ' ', is_flat ? COLUMN_WIDTH : 0);
	write_value(printer, ending_at(&printer->nodes[node]), printer->table->total.weight);
	AUTO_VECTOR u32_vector path = { 0 };
	for (; node; node = printer->nodes[node].parent)
		vector_push(&path, node);
	for (size_t i = path.count; i--;) {
		output_text(printer->out, is_flat	      ? "\n    " MARGIN :
					  i + 1 == path.count ? " " :
								";");
		write_name(printer, path.items[i]);
	}
	output_text(printer->out, is_flat ? "\n\n" : "\n");
}

static void write_stacks(struct printer *printer)
{
	const struct graph_style *style = printer->style;
	u64 min_weight =
		(u64)(MIN(style->min_percent, 100) / 100 * (double)printer->table->total.weight);
	AUTO_VECTOR u32_vector endings = { 0 };
	for (u32 node = 1; node < printer->nodes[0].end; node++) {
		struct amount own = ending_at(&printer->nodes[node]);
		if (!amount_is_empty(own) && own.weight >= min_weight)
			vector_push(&endings, node);
	}
	if (endings.count > 1)
		qsort_r(endings.items, endings.count, sizeof(u32), compare_endings, printer);
	for (size_t i = 0; i < endings.count && (!style->max_branches || i < style->max_branches);
	     i++)
		write_stack(printer, endings.items[i]);
}

void graph_write(struct output *out, const struct graph *graph, const struct table *table,
		 const struct graph_style *style)
{
	struct printer printer = { out, graph->nodes.items, table, style, OUTPUT_IN_MEMORY };
	if (style->shape == GRAPH_FLAT || style->shape == GRAPH_FOLDED)
		write_stacks(&printer);
	else
		write_tree(&printer);
	output_deinit(&printer.prefix);
}

void graph_write_json(struct output *out, const struct graph *graph, const struct table *table)
{
	const struct profile *profile = table->profile;
	output_char(out, '[');
	for (u32 i = 1; i < graph->nodes.count; i++) {
		const struct graph_node *node = &graph->nodes.items[i];
		const struct location *place = &table->places.items[node->label];
		output_text(out, node->parent + 1 == i ? "{\"symbol\": " : ", {\"symbol\": ");
		output_json_string(out, function_name(profile, place->function));
		if (place->file) {
			output_text(out, ", \"file\": ");
			output_json_string(out, profile_text(profile, place->file));
			output_format(out, ", \"line\": %u", place->line);
		}
		output_format(out,
			      ", \"inlined\": %s, \"samples\": %" PRIu64 ", \"weight\": %" PRIu64
			      ", \"next\": [",
			      profile->functions.items[place->function].is_inlined ? "true" :
										     "false",
			      node->total.samples, node->total.weight);
		u32 next_depth = i + 1 < graph->nodes.count ? node[1].depth : 1;
		for (u32 depth = node->depth; depth >= next_depth; depth--)
			output_text(out, "]}");
	}
	output_char(out, ']');
}
