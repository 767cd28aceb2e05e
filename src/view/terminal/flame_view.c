#include "view/terminal/flame_view.h"

#include "base/text.h"
#include "base/threads.h"
#include "view/terminal/screen.h"

#define SMALLEST_SHARE 0.0002
/* At first the cursor is where the graph begins to divide. */
#define TRUNK_SHARE 0.9
#define CONTEXT_ROWS 2

static const struct graph_node *nodes_of(const struct flame_view *view)
{
	return view->flame.graph.nodes.items;
}

static const char *name_of(const struct flame_view *view, u32 node)
{
	return flame_name(&view->flame, nodes_of(view)[node].label);
}

static u64 name_hash(const struct flame_view *view, u32 node)
{
	return hash_bytes(name_of(view, node), strlen(name_of(view, node)));
}

static void *build(void *argument)
{
	struct flame_view *view = argument;
	const struct scene *scene = view->scene;
	flame_init(&view->flame,
		   &(struct flame_source){ scene->profile, scene->tally, scene->event }, NULL,
		   &(struct flame_options){ view->is_reversed, .min_share = SMALLEST_SHARE });
	return NULL;
}

void flame_view_prepare(struct flame_view *view)
{
	if (view->is_built)
		return;
	struct error *error = thread_start(&view->builder, "sear-flame", build, view);
	view->is_built = view->is_building = !error;
	error_destroy(error);
}

static void wait_for_builder(struct flame_view *view)
{
	if (view->is_building)
		pthread_join(view->builder, NULL);
	view->is_building = false;
}

void flame_view_clear(struct flame_view *view)
{
	wait_for_builder(view);
	if (view->is_built)
		flame_deinit(&view->flame);
	view->is_built = view->is_placed = false;
}

void flame_view_deinit(struct flame_view *view)
{
	flame_view_clear(view);
	vector_deinit(&view->selected_path);
	free(view->search);
}

/* The node itself if it has no child. */
static u32 heaviest_child(const struct graph_node *nodes, u32 node)
{
	u32 best = node;
	for (u32 child = node + 1; child < nodes[node].end; child = nodes[child].end)
		if (best == node || nodes[child].total.weight > nodes[best].total.weight)
			best = child;
	return best;
}

static u32 end_of_trunk(const struct graph_node *nodes)
{
	u32 node = 0;
	for (u32 next;
	     (next = heaviest_child(nodes, node)) != node &&
	     (double)nodes[next].total.weight >= TRUNK_SHARE * (double)nodes->total.weight;)
		node = next;
	return node;
}

/* Finds the cursor and the zoom again, as far as their paths still lead. */
static void get_ready(struct flame_view *view)
{
	wait_for_builder(view);
	if (!view->is_built)
		build(view);
	view->is_built = true;
	if (view->is_placed)
		return;
	view->is_placed = true;
	const struct graph_node *nodes = nodes_of(view);
	view->selected = view->zoomed = 0;
	for (size_t depth = 1; depth < view->selected_path.count; depth++) {
		u32 child = view->selected + 1;
		while (child < nodes[view->selected].end &&
		       name_hash(view, child) != view->selected_path.items[depth])
			child = nodes[child].end;
		if (child == nodes[view->selected].end)
			break;
		view->selected = child;
		view->zoomed = depth <= view->zoomed_depth ? child : view->zoomed;
	}
	if (!view->selected_path.count) {
		view->selected = end_of_trunk(nodes);
		view->lowest_depth = (s64)nodes[view->selected].depth - CONTEXT_ROWS;
	}
}

static bool is_under(const struct graph_node *nodes, u32 node, u32 root)
{
	return node >= root && node < nodes[root].end;
}

/* The zoom widens to hold the cursor, and narrows if the cursor's box is too thin to be seen. */
static void select_node(struct flame_view *view, u32 node)
{
	const struct graph_node *nodes = nodes_of(view);
	view->selected = node;
	while (!is_under(nodes, node, view->zoomed))
		view->zoomed = nodes[view->zoomed].parent;
	u32 widest = node;
	double most = (double)nodes[node].total.weight * screen_width();
	while (widest != view->zoomed && (double)nodes[nodes[widest].parent].total.weight <= most)
		widest = nodes[widest].parent;
	view->zoomed = widest;
	view->zoomed_depth = nodes[view->zoomed].depth;
	vector_resize(&view->selected_path, nodes[node].depth + 1);
	for (; node; node = nodes[node].parent)
		view->selected_path.items[nodes[node].depth] = name_hash(view, node);
}

static bool is_visible(const struct flame_view *view, u32 node)
{
	const struct graph_node *nodes = nodes_of(view);
	return (double)nodes[node].total.weight * screen_width() >=
	       (double)nodes[view->zoomed].total.weight;
}

static u32 neighbour(const struct flame_view *view, int step)
{
	const struct graph_node *nodes = nodes_of(view);
	for (u32 node = view->selected + step; is_under(nodes, node, view->zoomed); node += step)
		if (nodes[node].depth == nodes[view->selected].depth && is_visible(view, node))
			return node;
	return view->selected;
}

static bool matches(const struct flame_view *view, u32 node)
{
	return node && view->search && *view->search &&
	       strcasestr(name_of(view, node), view->search);
}

/* In order of weight, so that the first is the one that matters most. */
static u32 next_match(const struct flame_view *view)
{
	const struct graph_node *nodes = nodes_of(view);
	u64 limit = matches(view, view->selected) ? nodes[view->selected].total.weight : UINT64_MAX;
	u32 next = 0, first = 0;
	for (u32 node = 1; node < nodes->end; node++) {
		u64 weight = nodes[node].total.weight;
		if (!matches(view, node))
			continue;
		if (!first || weight > nodes[first].total.weight)
			first = node;
		if ((weight < limit || (weight == limit && node > view->selected)) &&
		    (!next || weight > nodes[next].total.weight))
			next = node;
	}
	return next ? next : first ? first : view->selected;
}

bool flame_view_key(struct flame_view *view, int key)
{
	get_ready(view);
	const struct graph_node *nodes = nodes_of(view);
	u32 node = view->selected;
	int steps = key == PRESS_PAGE_UP || key == PRESS_PAGE_DOWN ? screen_height() / 2 : 1;
	if (key == PRESS_UP || key == 'k' || key == PRESS_PAGE_UP)
		while (steps--)
			node = heaviest_child(nodes, node);
	else if (key == PRESS_DOWN || key == 'j' || key == PRESS_PAGE_DOWN)
		while (steps--)
			node = nodes[node].parent;
	else if (key == PRESS_LEFT || key == PRESS_RIGHT)
		node = neighbour(view, key == PRESS_LEFT ? -1 : 1);
	else if (key == PRESS_ENTER)
		view->zoomed = node;
	else if ((key == PRESS_ESCAPE || key == PRESS_BACKSPACE) && view->zoomed)
		for (view->zoomed = 0; !is_visible(view, node);)
			node = nodes[node].parent;
	else if (key == PRESS_HOME)
		node = 0;
	else if (key == 'n')
		node = next_match(view);
	else
		return false;
	select_node(view, node);
	return true;
}

const char *flame_view_function(struct flame_view *view)
{
	get_ready(view);
	u32 label = nodes_of(view)[view->selected].label;
	return label && view->flame.labels.items[label].kind != FLAME_THREAD ?
		       name_of(view, view->selected) :
		       NULL;
}

static unsigned ink_of(const struct flame_view *view, u32 node)
{
	static const enum box_kind kinds[FLAME_KIND_COUNT] = {
		[FLAME_KERNEL] = BOX_KERNEL,	   [FLAME_JIT] = BOX_JAVA,
		[FLAME_INTERPRETED] = BOX_JAVA,	   [FLAME_NATIVE] = BOX_NATIVE,
		[FLAME_INLINED_JIT] = BOX_INLINED, [FLAME_INLINED] = BOX_INLINED,
		[FLAME_BLOCKED] = BOX_BLOCKED,	   [FLAME_RUNNABLE] = BOX_RUNNABLE,
	};
	if (matches(view, node))
		return INK_BOX_MATCH;
	enum flame_kind kind = view->flame.labels.items[nodes_of(view)[node].label].kind;
	return INK_BOX_FIRST + kinds[kind] * BOX_SHADES + name_hash(view, node) % BOX_SHADES;
}

/* For Java's names: packages go first, and then the class. */
static const char *shortened(const char *name, int width)
{
	for (const char *dot; screen_text_width(name) > width && (dot = strchr(name, '.'));)
		name = dot + 1;
	return name;
}

static void draw_box(const struct flame_view *view, u32 node, struct pen pen)
{
	unsigned ink = ink_of(view, node);
	pen.is_selected = node == view->selected;
	bool has_bracket = !screen_has_colour() && pen.end - pen.column > 1;
	pen_text(&pen, ink, has_bracket ? "[" : screen_has_colour() ? "" : "|");
	/* The last column stays blank, to keep the names of neighbours apart. */
	pen.end--;
	enum flame_kind kind = view->flame.labels.items[nodes_of(view)[node].label].kind;
	const char *name = name_of(view, node);
	if ((kind == FLAME_JIT || kind == FLAME_INLINED_JIT || kind == FLAME_INTERPRETED) &&
	    !strpbrk(name, ": "))
		name = shortened(name, pen.end - pen.column);
	bool is_cut = screen_text_width(name) > pen.end - pen.column;
	if (pen.end - pen.column > 1 || !is_cut)
		pen_text(&pen, ink, name);
	pen_pad(&pen, ink, pen.end);
	pen.end++;
	pen_text(&pen, ink, has_bracket ? "]" : " ");
}

static void draw_details(const struct flame_view *view, struct pen pen)
{
	const struct graph_node *nodes = nodes_of(view);
	const struct graph_node *node = &nodes[view->selected];
	u64 whole = view->scene->table.total.weight;
	pen_format(&pen, INK_STRONG, "%6.2f%%", percent_of(node->total.weight, whole));
	if (!view->is_reversed)
		pen_format(&pen, INK_PLAIN, ", self %.2f%%",
			   percent_of(node->total.weight - node->onward.weight, whole));
	u64 matched = 0;
	for (u32 at = 1; view->search && at < nodes->end;
	     at = matches(view, at) ? nodes[at].end : at + 1)
		matched += matches(view, at) ? nodes[at].total.weight : 0;
	if (view->search && *view->search)
		pen_format(&pen, INK_NOTE, "  (matches: %.2f%%)", percent_of(matched, whole));
	pen_text(&pen, INK_PLAIN, "  ");
	pen_fit(&pen, INK_STRONG, name_of(view, view->selected), pen.end);
}

void flame_view_draw(struct flame_view *view, int top, int bottom)
{
	get_ready(view);
	draw_details(view, pen_at_row(--bottom));
	const struct graph_node *nodes = nodes_of(view);
	s64 depth = nodes[view->selected].depth, height = bottom - top;
	s64 margin = MIN(CONTEXT_ROWS, height / 3), deepest = 0;
	for (u32 node = view->zoomed; node < nodes[view->zoomed].end; node++)
		deepest = is_visible(view, node) ? MAX(deepest, nodes[node].depth) : deepest;
	s64 lowest = MAX(MIN(view->lowest_depth, depth - margin), depth + margin - height + 1);
	view->lowest_depth = lowest = MAX(MIN(lowest, MAX(deepest, depth) - height + 1), 0);

	double scale = screen_width() / (double)MAX(nodes[view->zoomed].total.weight, 1);
	AUTO_VECTOR u64_vector next_start = { 0 }; /* by depth */
	for (u32 node = 0; node < nodes->end;) {
		bool is_above_zoom = is_under(nodes, view->zoomed, node);
		u64 start = *vector_at(&next_start, nodes[node].depth);
		u64 end = start + nodes[is_above_zoom ? view->zoomed : node].total.weight;
		if (!is_above_zoom && !is_under(nodes, node, view->zoomed)) {
			node = nodes[node].end;
			continue;
		}
		next_start.items[nodes[node].depth] = end;
		*vector_at(&next_start, nodes[node].depth + 1) = start;
		s64 level = nodes[node].depth - lowest;
		struct pen pen = { bottom - 1 - (int)level, (int)((double)start * scale + 0.5),
				   (int)((double)end * scale + 0.5) };
		bool is_drawn = pen.end > pen.column && level < height;
		if (is_drawn && level >= 0)
			draw_box(view, node, pen);
		node = is_drawn ? node + 1 : nodes[node].end;
	}
}
