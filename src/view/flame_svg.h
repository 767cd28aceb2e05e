/*
 * A flame graph as one SVG file. It holds the graph twice: drawn, for viewers that run no script,
 * and as compact data, from which web/flame.js draws it again for each zoom and search.
 */
#pragma once

#include "analysis/flame.h"
#include "base/output.h"

#define FLAME_DEFAULT_WIDTH 1200
/* Left and right of the frames. */
#define FLAME_MARGIN 12

struct flame_style {
	const char *title;
	const char *note; /* follows the totals under the title; may be NULL */
	const struct event *event; /* NULL if weights are plain counts */
	unsigned width; /* 0: the browser's window, and FLAME_DEFAULT_WIDTH elsewhere */
	bool is_inverted; /* the root at the top */
};

void flame_svg_write(struct output *out, const struct flame *flame,
		     const struct flame_style *style);

/* Between flame_svg.c and flame_data.c: the names of classes in web/flame.css. */
char flame_kind_letter(enum flame_kind kind);
void flame_write_label_class(struct output *out, const struct flame *flame, u32 label);
/* -5 to 5: 0 is unchanged, 1 a change within the noise, and the rest are findings. */
int flame_change_level(const struct flame *flame, u32 node);
/* The elements that web/flame.js reads. */
void flame_write_data(struct output *out, const struct flame *flame,
		      const struct flame_style *style);
