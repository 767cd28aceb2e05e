/* A cursor in a list that is longer than its part of the screen. */
#pragma once

#include "view/terminal/screen.h"

struct scroll {
	s64 cursor, top;
	int height; /* as last drawn */
};

/* False if the key does not move it. */
static inline bool scroll_key(struct scroll *scroll, int key, size_t count)
{
	s64 page = MAX(scroll->height - 1, 1);
	if (key == PRESS_UP || key == 'k')
		scroll->cursor--;
	else if (key == PRESS_DOWN || key == 'j')
		scroll->cursor++;
	else if (key == PRESS_PAGE_UP || key == PRESS_PAGE_DOWN) {
		scroll->cursor += key == PRESS_PAGE_UP ? -page : page;
		scroll->top += key == PRESS_PAGE_UP ? -page : page;
	} else if (key == PRESS_HOME || key == PRESS_END)
		scroll->cursor = key == PRESS_HOME ? 0 : (s64)count;
	else
		return false;
	scroll->cursor = MAX(MIN(scroll->cursor, (s64)count - 1), 0);
	return true;
}

/* Before drawing: brings the cursor into the list, and into view. */
static inline void scroll_fit(struct scroll *scroll, size_t count, int height)
{
	scroll->height = MAX(height, 1);
	scroll->cursor = MAX(MIN(scroll->cursor, (s64)count - 1), 0);
	scroll->top = MIN(MIN(scroll->top, scroll->cursor), (s64)count - scroll->height);
	scroll->top = MAX(MAX(scroll->top, scroll->cursor - scroll->height + 1), 0);
}
