/* A flame graph in the terminal, with its root at the bottom and a cursor on one of its boxes. */
#pragma once

#include <pthread.h>

#include "analysis/flame.h"
#include "analysis/scene.h"

/* Set the first, and zero the rest. */
struct flame_view {
	const struct scene *scene;
	bool is_reversed;
	char *search; /* boxes whose names hold it stand out; may be NULL */

	struct flame flame;
	bool is_built, is_building, is_placed;
	pthread_t builder;
	u32 selected, zoomed; /* nodes */
	u64_vector selected_path; /* the hashes of its names, which outlast the flame */
	size_t zoomed_depth;
	s64 lowest_depth; /* on the screen */
};

void flame_view_deinit(struct flame_view *view);
/* Builds it on another thread. The scene and the profile must stay as they are until it is cleared.
 */
void flame_view_prepare(struct flame_view *view);
void flame_view_clear(struct flame_view *view);
/* False if the key is not one of its own. */
bool flame_view_key(struct flame_view *view, int key);
/* In the rows from `top` to before `bottom`. */
void flame_view_draw(struct flame_view *view, int top, int bottom);
/* NULL for the root and for a thread. */
const char *flame_view_function(struct flame_view *view);
