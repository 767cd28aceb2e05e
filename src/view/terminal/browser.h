/* The interactive view that top, report and annotate share: a table, a flame graph, an annotation.
 */
#pragma once

#include "view/terminal/code_view.h"
#include "view/terminal/dialog.h"
#include "view/terminal/flame_view.h"
#include "view/terminal/outline.h"

/* What the browser shows and changes of a profile that is being taken. */
struct live_controls {
	u64 delay; /* between updates, in nanoseconds */
	bool is_paused, forgets_history;
	VECTOR(double) rates; /* samples a second, by event */
	struct error *(*save)(struct live_controls *controls, const char *path);
};

enum page { PAGE_TABLE, PAGE_FLAME, PAGE_CODE };

struct browser {
	struct scene *scene;
	struct live_controls *live; /* NULL for a recording */
	enum page page, page_under_code;
	bool is_only_code; /* leaving the annotation leaves the browser */
	bool is_done;

	struct outline outline;
	struct flame_view flame;
	struct code_view code;
	char *code_search;
	text_vector callers; /* the annotations that Enter has left */
	const char *first_sort, *first_fields;

	struct dialog dialog;
	void (*answer)(struct browser *browser, const char *text, size_t item);
	bool answers_each_edit;
	zoom_offers offers;
	char *message; /* until the next key */
};

/* It must not move. The scene has its choices and need not be built. Then set its views' options.
 */
void browser_init(struct browser *browser, struct scene *scene, struct live_controls *live,
		  const struct annotation_options *options);
void browser_deinit(struct browser *browser);
/* Before the profile or the breakdown changes; browser_rebuild() must follow before any other call.
 */
void browser_clear(struct browser *browser);
MUST_USE struct error *browser_rebuild(struct browser *browser);
/* False, with a message on the screen, if no sample was taken there. Either text may be NULL. */
bool browser_annotate(struct browser *browser, const char *name, const char *image);
PRINTF_LIKE(2, 3) void browser_say(struct browser *browser, const char *format, ...);

/* The rest need an open screen. */
void browser_draw(struct browser *browser);
/* These answer keys: for this long, and until the user leaves. */
void browser_serve(struct browser *browser, int milliseconds);
void browser_run(struct browser *browser);
/* What top's heading says: the samples, their rate, the kernel's share, losses, whole stacks. */
void browser_write_figures(struct output *out, const struct scene *scene,
			   const struct live_controls *live);

/* ---- Between the browser's own files ---- */

/* Rebuilds after a key, and shows a failure as a message. */
void browser_apply(struct browser *browser);
/* The same, after a change of library, kernel or user alone. */
void browser_apply_to_code(struct browser *browser);
void browser_zoom_out(struct browser *browser, struct zoom *zoom);
void browser_relist(struct browser *browser);
/* Opens the question or menu that the key stands for. False if there is none. */
bool browser_ask(struct browser *browser, int key);
void browser_show_help(struct browser *browser);
void browser_show_facts(struct browser *browser);
const char *browser_hints(const struct browser *browser);
