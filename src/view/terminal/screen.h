/* The terminal, through ncurses. There is one, and only the thread that opened it may use it. */
#pragma once

#include "base/error.h"

/* Other keys are their characters. */
enum special_key {
	NO_KEY = 0,
	PRESS_TAB = '\t',
	PRESS_ENTER = '\n',
	PRESS_ESCAPE = 0x1b,
	PRESS_BACKSPACE = 0x7f,
	PRESS_UP = -1,
	PRESS_DOWN = -2,
	PRESS_LEFT = -3,
	PRESS_RIGHT = -4,
	PRESS_PAGE_UP = -5,
	PRESS_PAGE_DOWN = -6,
	PRESS_HOME = -7,
	PRESS_END = -8,
	PRESS_BACK_TAB = -9,
	SCREEN_CHANGED = -10, /* it must be drawn again */
	SCREEN_GONE = -11,
};

enum ink {
	INK_PLAIN,
	INK_FAINT,
	INK_STRONG,
	INK_HOT,
	INK_WARM,
	INK_SOURCE,
	INK_NOTE,
	INK_BAR,
	INK_SELECTED,
	/* The boxes of a flame graph. Each kind has BOX_SHADES inks. */
	INK_BOX_MATCH,
	INK_BOX_FIRST,
};

enum box_kind {
	BOX_GREY,
	BOX_NATIVE,
	BOX_KERNEL,
	BOX_JAVA,
	BOX_INLINED,
	BOX_BLOCKED,
	BOX_RUNNABLE,
	BOX_KIND_COUNT
};

#define BOX_SHADES 4

enum glyph {
	GLYPH_CLOSED,
	GLYPH_OPEN,
	GLYPH_ELLIPSIS,
	GLYPH_VERTICAL,
	GLYPH_HORIZONTAL,
	GLYPH_TOP_LEFT,
	GLYPH_TOP_RIGHT,
	GLYPH_BOTTOM_LEFT,
	GLYPH_BOTTOM_RIGHT,
	GLYPH_UP,
	GLYPH_DOWN,
	GLYPH_LEFT,
	GLYPH_RIGHT,
};

/* Whether standard output is a terminal that can show a screen. */
bool screen_is_possible(void);
/* The terminal is put back by screen_close(), at exit, and at any signal that ends sear. */
MUST_USE struct error *screen_open(int output_fd);
void screen_close(void);
int screen_width(void);
int screen_height(void);
bool screen_has_colour(void);
/* A negative time waits for ever. */
int screen_read_key(int milliseconds);
void screen_erase(void);
void screen_show(void);
const char *screen_glyph(enum glyph glyph);
/* In columns. */
int screen_text_width(const char *text);

/* Writes along one row and stops at `end`. Whatever is not printable becomes '?'. */
struct pen {
	int row, column, end;
	bool is_selected; /* all of it has INK_SELECTED */
};

struct pen pen_at_row(int row);
void pen_text(struct pen *pen, unsigned ink, const char *text);
PRINTF_LIKE(3, 4) void pen_format(struct pen *pen, unsigned ink, const char *format, ...);
/* Spaces, up to a column. */
void pen_pad(struct pen *pen, unsigned ink, int column);
/* In `width` columns, padded. A longer text loses its middle, and then this returns false. */
bool pen_fit(struct pen *pen, unsigned ink, const char *text, int width);

static inline enum ink ink_of_percent(double percent)
{
	return percent >= 5 ? INK_HOT : percent > 0.5 ? INK_WARM : INK_PLAIN;
}
