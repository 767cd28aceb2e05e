/* An annotation in the terminal. */
#pragma once

#include "analysis/scene.h"
#include "view/annotation_text.h"
#include "view/terminal/scroll.h"

/* Set the first three, and zero the rest. */
struct code_view {
	const struct scene *scene;
	const struct annotation_options *options;
	struct annotation_style style;

	/* What was asked for, and the body of it that is shown: by names, which outlast the ids. */
	char *name, *image;
	u64 start;
	char *function;
	size_t index, body_count;

	bool is_built;
	struct annotation annotation;
	annotation_rows rows;
	struct scroll scroll;
};

void code_view_deinit(struct code_view *view);
/* False, with nothing changed, if no sample was taken there. Either text may be NULL. */
bool code_view_open(struct code_view *view, const char *name, const char *image);
/* After the scene has been rebuilt. What has lost all its samples stays as it was. */
void code_view_update(struct code_view *view);
/* After a change of style. */
void code_view_arrange(struct code_view *view);
/* False if the key is not one of its own. */
bool code_view_key(struct code_view *view, int key);
/* Moves to the next row that holds the text. */
bool code_view_find(struct code_view *view, const char *text);
/* The function that the instruction under the cursor calls, or NULL. */
const char *code_view_callee(const struct code_view *view);
/* In the rows from `top` to before `bottom`. */
void code_view_draw(struct code_view *view, int top, int bottom);
