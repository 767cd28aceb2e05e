#include "view/terminal/dialog.h"

#include <limits.h>
#include <wchar.h>

#include "base/text.h"

#define LONGEST_ANSWER 4096
#define FRAME_WIDTH 4 /* a line and a space on each side */
#define CONTROL_U 0x15

void dialog_close(struct dialog *dialog)
{
	text_vector_deinit(&dialog->items);
	output_deinit(&dialog->answer);
	*dialog = (struct dialog){ 0 };
}

void dialog_open(struct dialog *dialog, enum dialog_kind kind, const char *title)
{
	dialog_close(dialog);
	*dialog = (struct dialog){ kind, title, .answer = OUTPUT_IN_MEMORY };
}

void dialog_add_text(struct dialog *dialog, const char *text)
{
	size_t width = MAX(screen_width() - FRAME_WIDTH, 1);
	while (*text) {
		size_t length = strcspn(text, "\n");
		if (length > width) {
			const char *space = memrchr(text + 1, ' ', width);
			length = space ? (size_t)(space - text) : width;
		}
		vector_push(&dialog->items, text_copy_sized(text, length));
		text += length + (text[length] == '\n' || text[length] == ' ');
	}
}

static enum dialog_outcome edit_answer(struct output *answer, int key)
{
	char bytes[MB_LEN_MAX];
	size_t size = key >= ' ' ? wcrtomb(bytes, key, &(mbstate_t){ 0 }) : SIZE_MAX;
	if (key == PRESS_BACKSPACE) {
		while (answer->size && (answer->data[--answer->size] & 0xc0) == 0x80)
			continue;
	} else if (key == CONTROL_U) {
		answer->size = 0;
	} else if (size != SIZE_MAX && answer->size < LONGEST_ANSWER) {
		output_bytes(answer, bytes, size);
	} else {
		return DIALOG_GOES_ON;
	}
	return DIALOG_EDITED;
}

enum dialog_outcome dialog_key(struct dialog *dialog, int key)
{
	if (key == PRESS_ESCAPE)
		return DIALOG_CANCELLED;
	if (dialog->kind == DIALOG_QUESTION)
		return key == PRESS_ENTER ? DIALOG_ACCEPTED : edit_answer(&dialog->answer, key);
	if (dialog->kind == DIALOG_PAGE) {
		/* A page has no cursor to show, so its top line is one. */
		s64 tops = (s64)dialog->items.count - dialog->scroll.height + 1;
		return scroll_key(&dialog->scroll, key, MAX(tops, 1)) ? DIALOG_GOES_ON :
									DIALOG_CANCELLED;
	}
	if (key == PRESS_ENTER || key == PRESS_RIGHT)
		return dialog->items.count ? DIALOG_ACCEPTED : DIALOG_CANCELLED;
	scroll_key(&dialog->scroll, key, dialog->items.count);
	return key == 'q' || key == PRESS_LEFT ? DIALOG_CANCELLED : DIALOG_GOES_ON;
}

static void draw_question(struct dialog *dialog)
{
	struct pen pen = pen_at_row(screen_height() - 1);
	pen_format(&pen, INK_STRONG, "%s: ", dialog->title);
	const char *answer = output_contents(&dialog->answer);
	pen_fit(&pen, INK_PLAIN, answer, MIN(screen_text_width(answer), pen.end - pen.column - 1));
	pen_text(&pen, INK_SELECTED, " ");
	pen_pad(&pen, INK_PLAIN, pen.end);
}

static void draw_edge(struct pen pen, enum glyph left, enum glyph right, const char *label)
{
	pen_text(&pen, INK_PLAIN, screen_glyph(left));
	pen.end--;
	if (*label)
		pen_format(&pen, INK_STRONG, " %s ", label);
	for (int left_over = pen.end - pen.column; left_over > 0; left_over--)
		pen_text(&pen, INK_PLAIN, screen_glyph(GLYPH_HORIZONTAL));
	pen.end++;
	pen_text(&pen, INK_PLAIN, screen_glyph(right));
}

static void draw_box(struct dialog *dialog)
{
	int width = screen_text_width(dialog->title);
	vector_each(item, &dialog->items)
		width = MAX(width, screen_text_width(*item));
	width = MIN(width + FRAME_WIDTH, screen_width());
	int height = (int)MIN((s64)dialog->items.count, screen_height() - 2);
	struct scroll *scroll = &dialog->scroll;
	if (dialog->kind == DIALOG_PAGE)
		scroll->top = scroll->cursor;
	scroll_fit(scroll, dialog->items.count, height);
	int left = (screen_width() - width) / 2;
	struct pen edge = { (screen_height() - height) / 2 - 1, left, left + width };
	draw_edge(edge, GLYPH_TOP_LEFT, GLYPH_TOP_RIGHT, dialog->title);
	for (s64 item = scroll->top; item < scroll->top + height; item++) {
		edge.row++;
		struct pen pen = edge;
		pen_text(&pen, INK_PLAIN, screen_glyph(GLYPH_VERTICAL));
		pen.is_selected = dialog->kind == DIALOG_MENU && item == scroll->cursor;
		pen_text(&pen, INK_PLAIN, " ");
		pen_fit(&pen, INK_PLAIN, dialog->items.items[item], width - FRAME_WIDTH);
		pen_text(&pen, INK_PLAIN, " ");
		pen.is_selected = false;
		pen_text(&pen, INK_PLAIN, screen_glyph(GLYPH_VERTICAL));
	}
	edge.row++;
	draw_edge(edge, GLYPH_BOTTOM_LEFT, GLYPH_BOTTOM_RIGHT,
		  scroll->top + height < (s64)dialog->items.count ? "more" : "");
}

void dialog_draw(struct dialog *dialog)
{
	if (dialog->kind == DIALOG_QUESTION)
		draw_question(dialog);
	else if (dialog->kind != DIALOG_NONE)
		draw_box(dialog);
}
