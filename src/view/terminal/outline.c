#include "view/terminal/outline.h"

/* A deep stack has many small branches; this many paths stay open before all are closed. */
#define MOST_OPEN_PATHS 100000

void outline_forget_graphs(struct outline *outline)
{
	vector_each(graph, &outline->graphs)
		call_graph_deinit(graph);
	outline->graphs.count = outline->lines.count = 0;
	id_map_clear(&outline->graph_of_path);
}

void outline_deinit(struct outline *outline)
{
	outline_forget_graphs(outline);
	vector_deinit(&outline->graphs);
	vector_deinit(&outline->lines);
	id_map_deinit(&outline->graph_of_path);
	id_map_deinit(&outline->open);
}

static u64 extend_path(u64 path, const char *name)
{
	return hash_pair(path, hash_bytes(name, strlen(name)));
}

static u64 path_of_row(const struct scene *scene, const struct listing_row *row)
{
	u64 path = 1;
	for (size_t i = 0; i < scene->columns.keys.count; i++)
		path = extend_path(hash_pair(path, row->cells[i].number), row->cells[i].text);
	return path;
}

static bool rows_are_functions(const struct scene *scene)
{
	for (size_t i = 0; i < scene->columns.keys.count; i++)
		if (scene->columns.keys.items[i].shape == CELL_SYMBOL)
			return !scene->graphs_by_line;
	return false;
}

/* Callers are those of the samples that the shown measure counts. */
static u32 graph_of(struct outline *outline, const struct entry *entry, u64 path)
{
	u32 *id = id_map_insert(&outline->graph_of_path, path, NULL);
	if (*id)
		return *id - 1;
	struct entry part = *entry;
	bool counts_self = !outline->shows_callees && !scene_shows_totals(outline->scene);
	*(counts_self ? &part.seeds.visit_count : &part.seeds.end_count) = 0;
	u64 weight = counts_self ? entry->self.weight : entry->total.weight;
	struct graph_options options = {
		.towards_callers = !outline->shows_callees,
		.min_weight = (u64)(MIN(outline->min_percent, 100) / 100 * (double)weight),
		.own_label = rows_are_functions(outline->scene) ? entry->function + 1 : 0,
	};
	struct graph graph = { 0 };
	table_graph(&outline->scene->table, &part, options, &graph);
	vector_push(&outline->graphs, graph);
	return (*id = outline->graphs.count) - 1;
}

static bool has_one_way_on(const struct graph_node *nodes, u32 node)
{
	return nodes[node].end > node + 1 && nodes[node + 1].end == nodes[node].end;
}

static u32 function_of_node(const struct outline *outline, const struct graph_node *node)
{
	return outline->scene->table.places.items[node->label].function;
}

/* A graph that begins with the entry's own function does not repeat it. */
static u32 root_of(const struct outline *outline, const struct graph *graph,
		   const struct entry *entry)
{
	const struct scene *scene = outline->scene;
	const struct graph_node *nodes = graph->nodes.items;
	const struct function *functions = scene->profile->functions.items;
	return rows_are_functions(scene) && has_one_way_on(nodes, 0) &&
	       functions[function_of_node(outline, &nodes[1])].name ==
		       functions[entry->function].name;
}

/* `opening` is the path under which everything is to be opened. */
static void add_graph(struct outline *outline, struct outline_line head, u64 opening)
{
	const struct entry *entry = outline->scene->listing.rows.items[head.row].entries[0];
	u32 id = graph_of(outline, entry, head.path);
	const struct graph *graph = &outline->graphs.items[id];
	const struct graph_node *nodes = graph->nodes.items;
	u32 root = root_of(outline, graph, entry);
	AUTO_VECTOR VECTOR(struct outline_line) above = { 0 };
	*vector_at(&above, nodes[root].depth) = head;
	u32 opening_end = opening == head.path ? nodes->end : 0;
	for (u32 node = root + 1; node < nodes->end;) {
		const struct location *place =
			&outline->scene->table.places.items[nodes[node].label];
		struct outline_line parent = above.items[nodes[node].depth - 1];
		bool is_branch = !has_one_way_on(nodes, nodes[node].parent);
		struct outline_line line = {
			extend_path(parent.path +
					    pair_key(place->line, outline->scene->profile->functions
									  .items[place->function]
									  .is_inlined),
				    function_name(outline->scene->profile, place->function)),
			head.row,
			id,
			node,
			parent.indent + is_branch,
			.is_fold = is_branch && nodes[node].end > node + 1,
		};
		if (line.path == opening)
			opening_end = nodes[node].end;
		if (line.is_fold && node < opening_end)
			id_map_insert(&outline->open, line.path, NULL);
		line.is_open = line.is_fold && id_map_find(&outline->open, line.path);
		vector_push(&outline->lines, line);
		*vector_at(&above, nodes[node].depth) = line;
		node = line.is_fold && !line.is_open ? nodes[node].end : node + 1;
	}
}

static void lay_out(struct outline *outline, u64 opening)
{
	const struct scene *scene = outline->scene;
	outline->lines.count = 0;
	for (size_t i = 0; i < scene->listing.rows.count; i++) {
		struct outline_line line = { path_of_row(scene, &scene->listing.rows.items[i]), i,
					     .is_fold = scene->figures.has_stacks };
		line.is_open = scene->table.graph_labels && id_map_find(&outline->open, line.path);
		vector_push(&outline->lines, line);
		if (line.is_open)
			add_graph(outline, line, opening);
	}
	vector_each(line, &outline->lines) {
		if (line->path != outline->selected_path)
			continue;
		outline->scroll.cursor = line - outline->lines.items;
		break;
	}
	scroll_fit(&outline->scroll, outline->lines.count, outline->scroll.height);
}

void outline_lay_out(struct outline *outline)
{
	lay_out(outline, 0);
}

static const struct outline_line *selected(const struct outline *outline)
{
	size_t cursor = outline->scroll.cursor;
	return cursor < outline->lines.count ? &outline->lines.items[cursor] : NULL;
}

u32 outline_function(const struct outline *outline)
{
	const struct outline_line *line = selected(outline);
	if (line && line->node)
		return function_of_node(outline, outline_node(outline, line));
	return line ? outline->scene->listing.rows.items[line->row].entries[0]->function : 0;
}

/* Scrolls so that as much as fits of what has just opened is seen. */
static void reveal(struct outline *outline, size_t lines_before)
{
	struct scroll *scroll = &outline->scroll;
	s64 last = scroll->cursor + (s64)outline->lines.count - (s64)lines_before;
	scroll->top = MIN(MAX(scroll->top, last - scroll->height + 1), scroll->cursor);
}

static void open_selected(struct outline *outline, bool opens_all)
{
	size_t lines_before = outline->lines.count;
	if (outline->open.count > MOST_OPEN_PATHS)
		id_map_clear(&outline->open);
	id_map_insert(&outline->open, outline->selected_path, NULL);
	lay_out(outline, opens_all ? outline->selected_path : 0);
	reveal(outline, lines_before);
}

/* The fold that the line hangs from. */
static const struct outline_line *fold_above(const struct outline_line *line)
{
	const struct outline_line *above = line;
	bool begins_branch = line->node && line[-1].indent != line->indent;
	u32 indent = line->indent - (line->indent && (line->is_fold || begins_branch));
	while (above->node && (above == line || !above->is_open || above->indent > indent))
		above--;
	return above;
}

bool outline_key(struct outline *outline, int key)
{
	bool has_moved = scroll_key(&outline->scroll, key, outline->lines.count);
	const struct outline_line *line = selected(outline);
	if (!line)
		return has_moved;
	bool toggles = key == PRESS_ENTER || key == '+';
	bool closes = key == PRESS_LEFT || key == '-';
	if (!has_moved && key != 'E' && key != 'C' &&
	    !(line->is_fold && (toggles || key == PRESS_RIGHT)) &&
	    !(closes && (line->is_open || line->node)))
		return false;
	outline->selected_path = line->path;
	if (has_moved)
		return true;
	if (key == 'E' || (!line->is_open && (toggles || key == PRESS_RIGHT))) {
		open_selected(outline, key == 'E');
		return true;
	}
	if (key == 'C') {
		while (line->node)
			line--;
		id_map_clear(&outline->open);
	} else if (line->is_open && key != PRESS_RIGHT) {
		id_map_remove(&outline->open, line->path);
	} else if (closes) {
		line = fold_above(line);
	}
	outline->selected_path = line->path;
	outline_lay_out(outline);
	return true;
}
