#include "base/text.h"
#include "view/cell_text.h"
#include "view/terminal/outline.h"

#define PERCENT_WIDTH 8
#define NUMBER_WIDTH 12
#define GAP 2
#define INDENT 2
/* Widths come from the first rows, so that they do not change while scrolling. */
#define MEASURED_ROWS 100

struct layout {
	const struct outline *outline;
	const struct column_list *columns;
	int widths[MAX_SORT_KEYS + MEASURE_COUNT];
	u32 hidden_indent; /* a deep branch moves everything left */
	struct output text;
	struct output *cut_name;
};

static const char *cell_text(struct layout *layout, const struct listing_row *row, u32 key)
{
	layout->text.size = 0;
	cell_write(&layout->text, layout->outline->scene->columns.keys.items[key].shape,
		   &row->cells[key], false);
	return output_contents(&layout->text);
}

static const char *title_of(const struct layout *layout, struct column column)
{
	static const char *const titles[MEASURE_COUNT] = {
		[MEASURE_CHILDREN] = "Total",  [MEASURE_SELF] = "Self",
		[MEASURE_SYSTEM] = "sys",      [MEASURE_USER] = "usr",
		[MEASURE_SAMPLES] = "Samples", [MEASURE_PERIOD] = "Period",
	};
	return column.measure ? titles[column.measure] :
				layout->outline->scene->columns.keys.items[column.key].title;
}

static int gap_before(const struct layout *layout, size_t column)
{
	return layout->columns->items[column].measure ? 0 : GAP;
}

static int natural_width(struct layout *layout, struct column column)
{
	if (column.measure)
		return column.measure == MEASURE_PERIOD ? NUMBER_WIDTH : PERCENT_WIDTH;
	const struct listing *listing = &layout->outline->scene->listing;
	int width = screen_text_width(title_of(layout, column));
	for (size_t row = 0; row < MIN(listing->rows.count, MEASURED_ROWS); row++) {
		int used =
			screen_text_width(cell_text(layout, &listing->rows.items[row], column.key));
		width = MAX(width, used);
	}
	return width;
}

/* The widest column gives way, and the last takes whatever is left. */
static void choose_widths(struct layout *layout)
{
	const struct sort_keys *keys = &layout->outline->scene->columns.keys;
	int narrow = MAX(screen_width() / 5, (int)strlen("[kernel.kallsyms]"));
	int excess = 1 - screen_width();
	int *widest = layout->widths;
	for (size_t i = 0; i < layout->columns->count; i++) {
		struct column column = layout->columns->items[i];
		int width = natural_width(layout, column);
		bool is_minor = !column.measure && keys->items[column.key].shape == CELL_TEXT &&
				!(keys->items[column.key].needs & NEEDS_TRACE);
		layout->widths[i] = is_minor ? MIN(width, narrow) : width;
		excess += gap_before(layout, i) + layout->widths[i];
		widest = layout->widths[i] > *widest ? &layout->widths[i] : widest;
	}
	if (excess > 0 && *widest > narrow)
		*widest = MAX(*widest - excess, narrow);
	if (!layout->columns->items[layout->columns->count - 1].measure)
		layout->widths[layout->columns->count - 1] = screen_width();
}

static void draw_titles(const struct layout *layout, struct pen pen)
{
	pen_pad(&pen, INK_PLAIN, 1);
	for (size_t i = 0; i < layout->columns->count; i++) {
		struct column column = layout->columns->items[i];
		pen_pad(&pen, INK_PLAIN, pen.column + gap_before(layout, i));
		pen_format(&pen, INK_STRONG, "%*s",
			   column.measure ? layout->widths[i] : -layout->widths[i],
			   title_of(layout, column));
	}
}

static void draw_percent(const struct layout *layout, struct pen *pen, u64 weight)
{
	double percent = percent_of(weight, layout->outline->scene->table.total.weight);
	pen_format(pen, ink_of_percent(percent), "%*.2f%%", PERCENT_WIDTH - 1, percent);
}

static void draw_name(struct layout *layout, struct pen *pen, enum ink ink, const char *name,
		      int width)
{
	if (!pen_fit(pen, ink, name, width) && pen->is_selected) {
		layout->cut_name->size = 0;
		output_text(layout->cut_name, name);
	}
}

static const char *fold_mark(const struct outline_line *line)
{
	return !line->is_fold ? " " : screen_glyph(line->is_open ? GLYPH_OPEN : GLYPH_CLOSED);
}

static void draw_row(struct layout *layout, struct pen pen, const struct outline_line *line)
{
	const struct listing_row *row = &layout->outline->scene->listing.rows.items[line->row];
	pen_text(&pen, INK_FAINT, fold_mark(line));
	for (size_t i = 0; i < layout->columns->count; i++) {
		struct column column = layout->columns->items[i];
		u64 value = entry_measure(row->entries[0], column.measure);
		pen_pad(&pen, INK_PLAIN, pen.column + gap_before(layout, i));
		if (!column.measure)
			draw_name(layout, &pen, INK_PLAIN, cell_text(layout, row, column.key),
				  layout->widths[i]);
		else if (column.measure == MEASURE_SAMPLES || column.measure == MEASURE_PERIOD)
			pen_format(&pen, INK_PLAIN, "%*" PRIu64, layout->widths[i], value);
		else
			draw_percent(layout, &pen, value);
	}
	pen_pad(&pen, INK_PLAIN, pen.end);
}

static void draw_node(struct layout *layout, struct pen pen, const struct outline_line *line)
{
	const struct outline *outline = layout->outline;
	const struct profile *profile = outline->scene->profile;
	const struct graph_node *node = outline_node(outline, line);
	const struct graph_node *parent =
		&outline->graphs.items[line->graph].nodes.items[node->parent];
	const struct location *place = &outline->scene->table.places.items[node->label];
	const struct function *function = &profile->functions.items[place->function];
	u32 indent = MAX(line->indent, layout->hidden_indent + 1) - layout->hidden_indent;
	pen_pad(&pen, INK_PLAIN, (int)indent * INDENT);
	pen_text(&pen, INK_FAINT, fold_mark(line));
	/* Along a chain the share is shown only where it changes. */
	if (node->total.weight != parent->total.weight || !line[-1].node)
		draw_percent(layout, &pen, node->total.weight);
	else
		pen_pad(&pen, INK_PLAIN, pen.column + PERCENT_WIDTH);
	pen_format(&pen, INK_FAINT, " %s ",
		   screen_glyph(outline->shows_callees ? GLYPH_RIGHT : GLYPH_LEFT));
	layout->text.size = 0;
	output_text(&layout->text, function_name(profile, place->function));
	if (place->file)
		output_format(&layout->text, " %s:%u",
			      path_base(profile_text(profile, place->file)), place->line);
	output_text(&layout->text, function->is_inlined		 ? " (inlined)" :
				   function->kind == CODE_KERNEL ? " [k]" :
								   "");
	draw_name(layout, &pen, function->kind == CODE_TRUNCATED ? INK_NOTE : INK_PLAIN,
		  output_contents(&layout->text), pen.end);
}

void outline_draw(struct outline *outline, int top, int bottom, struct output *cut_name)
{
	struct layout layout = { outline, &outline->scene->columns.shown, .text = OUTPUT_IN_MEMORY,
				 .cut_name = cut_name };
	choose_widths(&layout);
	draw_titles(&layout, pen_at_row(top++));
	struct scroll *scroll = &outline->scroll;
	scroll_fit(scroll, outline->lines.count, bottom - top);
	s64 end = MIN(scroll->top + bottom - top, (s64)outline->lines.count);
	u32 room = screen_width() / 3 / INDENT;
	for (s64 i = scroll->top; i < end; i++)
		layout.hidden_indent =
			MAX(layout.hidden_indent, MAX(outline->lines.items[i].indent, room) - room);
	for (s64 i = scroll->top; i < end; i++) {
		const struct outline_line *line = &outline->lines.items[i];
		struct pen pen = pen_at_row(top + (int)(i - scroll->top));
		pen.is_selected = i == scroll->cursor;
		(line->node ? draw_node : draw_row)(&layout, pen, line);
	}
	output_deinit(&layout.text);
}
