/* A question, a menu or a page of text, over the screen. It takes keys without ever waiting. */
#pragma once

#include "base/output.h"
#include "base/vector.h"
#include "view/terminal/scroll.h"

enum dialog_kind { DIALOG_NONE, DIALOG_QUESTION, DIALOG_MENU, DIALOG_PAGE };
enum dialog_outcome { DIALOG_GOES_ON, DIALOG_EDITED, DIALOG_ACCEPTED, DIALOG_CANCELLED };

/* Zeroed, it is closed. */
struct dialog {
	enum dialog_kind kind;
	const char *title;
	text_vector items; /* of a menu or a page */
	struct scroll scroll;
	struct output answer;
};

void dialog_open(struct dialog *dialog, enum dialog_kind kind, const char *title);
void dialog_close(struct dialog *dialog);
/* Adds each line as an item, wrapped to the screen. */
void dialog_add_text(struct dialog *dialog, const char *text);
enum dialog_outcome dialog_key(struct dialog *dialog, int key);
void dialog_draw(struct dialog *dialog);
