#include "view/terminal/code_view.h"

#include "base/text.h"

#define MOST_NOTES 3

static void drop_annotation(struct code_view *view)
{
	if (view->is_built)
		annotation_deinit(&view->annotation);
	view->is_built = false;
}

void code_view_deinit(struct code_view *view)
{
	drop_annotation(view);
	vector_deinit(&view->rows);
	free(view->name);
	free(view->image);
	free(view->function);
}

static void replace_text(char **text, const char *value)
{
	char *copy = value ? text_copy(value) : NULL;
	free(*text);
	*text = copy;
}

static void centre_on(struct code_view *view, s64 row)
{
	struct scroll *scroll = &view->scroll;
	scroll->cursor = row;
	s64 height = scroll->height ? scroll->height : screen_height();
	if (!scroll->height || row < scroll->top || row >= scroll->top + height)
		scroll->top = row - height / 2;
}

/* Among instructions, the lines only sum them up. */
static bool has_own_heat(const struct code_view *view, const struct annotation_row *row)
{
	return !amount_is_empty(row->amount) &&
	       (!row->line || !row->instruction || !view->annotation.has_offsets);
}

static bool is_hotter(const struct annotation_row *a, const struct annotation_row *b)
{
	return a->amount.weight != b->amount.weight ? a->amount.weight > b->amount.weight : a < b;
}

/* The next colder or hotter row than `from`; without one, the hottest or coldest of all. */
static void go_by_heat(struct code_view *view, const struct annotation_row *from, bool colder)
{
	const struct annotation_row *next = NULL, *first = NULL;
	vector_each(row, &view->rows) {
		if (!has_own_heat(view, row))
			continue;
		if (!first || is_hotter(row, first) == colder)
			first = row;
		if (from && row != from && is_hotter(from, row) == colder &&
		    (!next || is_hotter(row, next) == colder))
			next = row;
	}
	if (first)
		centre_on(view, (next ? next : first) - view->rows.items);
}

void code_view_arrange(struct code_view *view)
{
	if (view->is_built)
		annotation_arrange(&view->annotation, view->style.arrangement,
				   view->style.min_percent, &view->rows);
	scroll_fit(&view->scroll, view->rows.count, view->scroll.height);
}

static void show_body(struct code_view *view, const hot_bodies *bodies, size_t index, bool is_new)
{
	const struct scene *scene = view->scene;
	struct body_key key = bodies->items[index].key;
	drop_annotation(view);
	annotation_init(&view->annotation, scene->profile, scene->tally, scene->event, key,
			view->options);
	view->annotation.whole = scene->table.total;
	view->is_built = true;
	view->index = index;
	view->body_count = bodies->count;
	view->start = key.start;
	replace_text(&view->function, view->annotation.name);
	code_view_arrange(view);
	if (is_new) {
		view->scroll = (struct scroll){ 0 };
		go_by_heat(view, NULL, true);
	}
}

static hot_bodies find_bodies(const struct code_view *view, const char *name, const char *image)
{
	hot_bodies bodies = { 0 };
	hot_bodies_find(&bodies, view->scene->profile, view->scene->tally, view->scene->event, name,
			image);
	return bodies;
}

bool code_view_open(struct code_view *view, const char *name, const char *image)
{
	AUTO_VECTOR hot_bodies bodies = find_bodies(view, name, image);
	if (!bodies.count)
		return false;
	replace_text(&view->name, name);
	replace_text(&view->image, image);
	show_body(view, &bodies, 0, true);
	return true;
}

static void show_later_body(struct code_view *view, size_t steps)
{
	AUTO_VECTOR hot_bodies bodies = find_bodies(view, view->name, view->image);
	for (size_t i = 0; i < bodies.count; i++) {
		struct body_key key = bodies.items[i].key;
		if (key.start == view->start &&
		    text_equal(function_name(view->scene->profile, key.function), view->function))
			return show_body(view, &bodies, (i + steps) % bodies.count, steps);
	}
	if (bodies.count)
		show_body(view, &bodies, 0, true);
}

void code_view_update(struct code_view *view)
{
	show_later_body(view, 0);
}

static const struct annotation_row *selected(const struct code_view *view)
{
	size_t cursor = view->scroll.cursor;
	return cursor < view->rows.count ? &view->rows.items[cursor] : NULL;
}

/* -1 unless the cursor is on a jump whose target is shown. */
static s64 row_of_jump_target(const struct code_view *view)
{
	const struct annotation_row *from = selected(view);
	if (!from || from->line || !from->instruction->jump)
		return -1;
	vector_each(row, &view->rows)
		if (!row->line &&
		    row->instruction ==
			    &view->annotation.instructions.items[from->instruction->jump - 1])
			return row - view->rows.items;
	return -1;
}

const char *code_view_callee(const struct code_view *view)
{
	const struct annotation_row *row = selected(view);
	return row && !row->line && !row->instruction->jump ? row->instruction->target_name : NULL;
}

bool code_view_key(struct code_view *view, int key)
{
	const struct annotation_row *row = selected(view);
	if (key == PRESS_TAB || key == PRESS_BACK_TAB || key == 'H') {
		go_by_heat(view, key != 'H' && row && has_own_heat(view, row) ? row : NULL,
			   key != PRESS_BACK_TAB);
	} else if (key == 's') {
		size_t count = view->annotation.lines.count ? ARRANGEMENT_COUNT : ARRANGE_LINES;
		view->style.arrangement = (view->style.arrangement + 1) % count;
		code_view_arrange(view);
		view->scroll.height = 0;
		go_by_heat(view, NULL, true);
	} else if (key == 't') {
		view->style.value = (view->style.value + 1) % VALUE_PERIOD;
	} else if (key == 'b') {
		show_later_body(view, 1);
	} else if ((key == PRESS_ENTER || key == PRESS_RIGHT) && row_of_jump_target(view) >= 0) {
		centre_on(view, row_of_jump_target(view));
	} else {
		return scroll_key(&view->scroll, key, view->rows.count);
	}
	return true;
}

bool code_view_find(struct code_view *view, const char *wanted)
{
	AUTO_OUTPUT struct output text = OUTPUT_IN_MEMORY;
	for (size_t i = 1; i <= view->rows.count; i++) {
		size_t index = (view->scroll.cursor + i) % view->rows.count;
		const struct annotation_row *row = &view->rows.items[index];
		text.size = 0;
		if (row->line) {
			annotation_write_place(&text, row->line, false);
			annotation_write_source(&text, row->line);
			annotation_write_inlining(&text, row);
		} else {
			annotation_write_instruction(&text, &view->annotation, row->instruction);
		}
		if (strcasestr(output_contents(&text), wanted)) {
			centre_on(view, (s64)index);
			return true;
		}
	}
	return false;
}

static const char *take_text(struct output *text)
{
	const char *contents = output_contents(text);
	text->size = 0;
	return contents;
}

static void draw_line(const struct code_view *view, struct pen *pen,
		      const struct annotation_row *row)
{
	AUTO_OUTPUT struct output text = OUTPUT_IN_MEMORY;
	annotation_write_place(&text, row->line, view->style.has_full_paths);
	pen_format(pen, row->line->text ? INK_FAINT : INK_SOURCE, "%s  ", take_text(&text));
	annotation_write_source(&text, row->line);
	pen_format(pen, INK_SOURCE, "%s%s", take_text(&text), row->line->text ? "  " : "");
	annotation_write_inlining(&text, row);
	pen_text(pen, INK_FAINT, take_text(&text));
}

static void draw_instruction(const struct code_view *view, struct pen *pen, enum ink ink,
			     const struct annotated_instruction *instruction)
{
	static const char marks[] = "^v<>";
	static const enum glyph glyphs[] = { GLYPH_UP, GLYPH_DOWN, GLYPH_LEFT, GLYPH_RIGHT };
	const char *mark = strchr(marks, annotation_flow_mark(&view->annotation, instruction));
	if (view->annotation.has_offsets)
		pen_format(pen, instruction->is_jump_target ? INK_STRONG : INK_FAINT, "%6x%c",
			   instruction->offset, instruction->is_jump_target ? ':' : ' ');
	AUTO_OUTPUT struct output text = OUTPUT_IN_MEMORY;
	annotation_write_instruction(&text, &view->annotation, instruction);
	pen_format(pen, ink, " %s %s", mark ? screen_glyph(glyphs[mark - marks]) : " ",
		   output_contents(&text));
}

/* The line from the jump under the cursor to its target. */
static void draw_gutter(struct pen *pen, s64 row, s64 from, s64 to)
{
	if (to < 0 || row < MIN(from, to) || row > MAX(from, to))
		pen_text(pen, INK_PLAIN, "  ");
	else if (row != from && row != to)
		pen_format(pen, INK_NOTE, "%s ", screen_glyph(GLYPH_VERTICAL));
	else
		pen_format(pen, INK_NOTE, "%s%s",
			   screen_glyph(row == MIN(from, to) ? GLYPH_TOP_LEFT : GLYPH_BOTTOM_LEFT),
			   screen_glyph(row == to ? GLYPH_RIGHT : GLYPH_HORIZONTAL));
}

static int draw_heading(const struct code_view *view, int top)
{
	AUTO_OUTPUT struct output title = OUTPUT_IN_MEMORY;
	annotation_write_title(&title, &view->annotation);
	if (view->body_count > 1)
		output_format(&title, " (%zu of %zu)", view->index + 1, view->body_count);
	struct pen pen = pen_at_row(top++);
	pen_text(&pen, INK_PLAIN, " ");
	pen_fit(&pen, INK_STRONG, output_contents(&title), pen.end);
	for (size_t i = 0; i < MIN(view->annotation.notes.count, MOST_NOTES); i++) {
		pen = pen_at_row(top++);
		pen_text(&pen, INK_PLAIN, " ");
		pen_fit(&pen, INK_NOTE, view->annotation.notes.items[i], pen.end);
	}
	pen = pen_at_row(top++);
	pen_format(&pen, INK_STRONG, "%*s", ANNOTATION_VALUE_WIDTH,
		   view->style.value == VALUE_GLOBAL_PERCENT ?
			   "Of all" :
			   annotation_value_title(view->style.value));
	if (view->style.min_percent > 0)
		pen_format(&pen, INK_NOTE, "  only rows of %g%% or more", view->style.min_percent);
	return top;
}

void code_view_draw(struct code_view *view, int top, int bottom)
{
	top = draw_heading(view, top);
	struct scroll *scroll = &view->scroll;
	scroll_fit(scroll, view->rows.count, bottom - top);
	s64 target = row_of_jump_target(view);
	AUTO_OUTPUT struct output value = OUTPUT_IN_MEMORY;
	for (s64 i = scroll->top; i < MIN(scroll->top + bottom - top, (s64)view->rows.count); i++) {
		const struct annotation_row *row = &view->rows.items[i];
		struct pen pen = pen_at_row(top + (int)(i - scroll->top));
		pen.is_selected = i == scroll->cursor;
		enum ink ink = ink_of_percent(
			percent_of(row->amount.weight, view->annotation.amount.weight));
		annotation_write_value(&value, &view->annotation, &view->style, row->amount);
		pen_format(&pen, has_own_heat(view, row) ? ink : INK_SOURCE, "%s ",
			   take_text(&value));
		draw_gutter(&pen, i, scroll->cursor, target);
		if (row->line)
			draw_line(view, &pen, row);
		else
			draw_instruction(view, &pen, ink, row->instruction);
		pen_pad(&pen, INK_PLAIN, pen.end);
	}
}
