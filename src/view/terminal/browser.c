#include "view/terminal/browser.h"

#include "base/clock.h"
#include "base/text.h"

#define IDLE_MS 700
#define DEFAULT_BRANCH_PERCENT 0.5
/* With this many, a rebuilding takes long enough to be announced. */
#define NOTICEABLE_STACKS 50000

void browser_init(struct browser *browser, struct scene *scene, struct live_controls *live,
		  const struct annotation_options *options)
{
	*browser = (struct browser){
		.scene = scene,
		.live = live,
		.outline = { scene, .min_percent = DEFAULT_BRANCH_PERCENT },
		.flame = { scene },
		.code = { scene, options },
		.first_sort = scene->options.sort,
		.first_fields = scene->options.fields,
	};
}

void browser_deinit(struct browser *browser)
{
	flame_view_deinit(&browser->flame);
	outline_deinit(&browser->outline);
	code_view_deinit(&browser->code);
	dialog_close(&browser->dialog);
	zoom_offers_deinit(&browser->offers);
	text_vector_deinit(&browser->callers);
	free(browser->code_search);
	free(browser->message);
}

void browser_say(struct browser *browser, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *message = text_vformat(format, arguments);
	va_end(arguments);
	free(browser->message);
	browser->message = message;
}

void browser_clear(struct browser *browser)
{
	flame_view_clear(&browser->flame);
	outline_forget_graphs(&browser->outline);
	scene_clear(browser->scene);
}

struct error *browser_rebuild(struct browser *browser)
{
	browser_clear(browser);
	/* top pays for a call tree only while something is open. */
	if (browser->live)
		browser->scene->wants_graphs = browser->outline.open.count;
	TRY(scene_build(browser->scene));
	outline_lay_out(&browser->outline);
	if (browser->page == PAGE_CODE)
		code_view_update(&browser->code);
	return NULL;
}

static void show_work(struct browser *browser)
{
	if (browser->scene->profile->stacks.count < NOTICEABLE_STACKS)
		return;
	struct pen pen = pen_at_row(screen_height() - 1);
	pen_fit(&pen, INK_NOTE, " working...", pen.end);
	screen_show();
}

void browser_apply(struct browser *browser)
{
	show_work(browser);
	/* Only the keys that the user chose can fail, and the first ones did not. */
	struct error *error = browser_rebuild(browser);
	if (!error)
		return;
	browser_say(browser, "%s", error->message);
	error_destroy(error);
	browser->scene->options.sort = browser->first_sort;
	error_destroy(browser_rebuild(browser));
}

void browser_apply_to_code(struct browser *browser)
{
	flame_view_clear(&browser->flame);
	if (!scene_narrow_code(browser->scene))
		return browser_apply(browser);
	outline_lay_out(&browser->outline);
	if (browser->page == PAGE_CODE)
		code_view_update(&browser->code);
}

void browser_zoom_out(struct browser *browser, struct zoom *zoom)
{
	zoom_list *zooms = &browser->scene->narrowing.zooms;
	bool is_of_code = zoom->kind == ZOOM_LIBRARY;
	free(zoom->name);
	memmove(zoom, zoom + 1, (vector_last(zooms) - zoom) * sizeof *zoom);
	zooms->count--;
	(is_of_code ? browser_apply_to_code : browser_apply)(browser);
}

void browser_relist(struct browser *browser)
{
	scene_filter(browser->scene);
	outline_lay_out(&browser->outline);
}

bool browser_annotate(struct browser *browser, const char *name, const char *image)
{
	if (!code_view_open(&browser->code, name, image)) {
		browser_say(browser, "no sample was taken in %s itself",
			    name ? name : "any function");
		return false;
	}
	if (browser->page != PAGE_CODE)
		browser->page_under_code = browser->page;
	browser->page = PAGE_CODE;
	return true;
}

static void annotate_selected(struct browser *browser)
{
	const struct profile *profile = browser->scene->profile;
	u32 function = browser->page == PAGE_TABLE ? outline_function(&browser->outline) : 0;
	u32 image = profile->images.items[profile->functions.items[function].image].name;
	const char *name = browser->page == PAGE_FLAME ? flame_view_function(&browser->flame) :
			   function		       ? function_name(profile, function) :
							 NULL;
	if (name)
		browser_annotate(browser, name, function ? profile_text(profile, image) : NULL);
	else
		browser_say(browser, "move to a function first");
}

static void leave_code(struct browser *browser, bool to_caller)
{
	if (to_caller && browser->callers.count) {
		AUTO_FREE char *caller = browser->callers.items[--browser->callers.count];
		browser_annotate(browser, caller, NULL);
		return;
	}
	text_vector_deinit(&browser->callers);
	browser->page = browser->page_under_code;
	browser->is_done = browser->is_only_code;
}

static bool code_key(struct browser *browser, int key)
{
	struct code_view *code = &browser->code;
	if (code_view_key(code, key))
		return true;
	if ((key == PRESS_ENTER || key == PRESS_RIGHT) && code_view_callee(code)) {
		const char *target = code_view_callee(code);
		AUTO_FREE char *callee = text_copy_sized(
			target, strlen(target) - (text_ends_with(target, "@plt") ? 4 : 0));
		char *caller = text_copy(code->function);
		if (browser_annotate(browser, callee, NULL))
			vector_push(&browser->callers, caller);
		else
			free(caller);
	} else if (key == 'n' && browser->code_search) {
		if (!code_view_find(code, browser->code_search))
			browser_say(browser, "not found: %s", browser->code_search);
	} else if (key == 'q' || key == 'S' || key == PRESS_ESCAPE || key == PRESS_LEFT) {
		leave_code(browser, key == PRESS_ESCAPE || key == PRESS_LEFT);
	} else {
		return false;
	}
	return true;
}

static bool flame_key(struct browser *browser, int key)
{
	struct flame_view *flame = &browser->flame;
	if (flame_view_key(flame, key))
		return true;
	if (key == 'r') {
		show_work(browser);
		flame_view_clear(flame);
		flame->is_reversed = !flame->is_reversed;
		flame->selected_path.count = 0;
	} else if (key == 'g' || key == 'q' || key == PRESS_ESCAPE) {
		browser->page = PAGE_TABLE;
	} else {
		return false;
	}
	return true;
}

static void step_back(struct browser *browser)
{
	struct scene *scene = browser->scene;
	zoom_list *zooms = &scene->narrowing.zooms;
	if (scene->search && *scene->search) {
		*scene->search = '\0';
		browser_relist(browser);
	} else if (zooms->count) {
		browser_zoom_out(browser, vector_last(zooms));
	}
}

static void toggle_totals(struct browser *browser)
{
	struct scene *scene = browser->scene;
	scene->options.children = !scene->options.children;
	browser->outline.shows_callees = scene->options.children;
	browser->outline.selected_path = 0;
	browser->outline.scroll.cursor = 0;
	if (!scene->table.visits)
		return browser_apply(browser);
	outline_forget_graphs(&browser->outline);
	scene_sort(scene);
	outline_lay_out(&browser->outline);
}

static bool table_key(struct browser *browser, int key)
{
	struct outline *outline = &browser->outline;
	struct scene *scene = browser->scene;
	if (outline_key(outline, key == 'e' && !browser->live ? 'E' : key)) {
		if (outline->open.count && !scene->wants_graphs) {
			browser_apply(browser);
			if (key == 'E')
				outline_key(outline, key);
		}
	} else if (key == PRESS_ESCAPE || key == PRESS_LEFT) {
		step_back(browser);
	} else if ((key == 'T' || key == 'r') && !scene->figures.has_stacks) {
		browser_say(browser, "this event has no stacks");
	} else if (key == 'T') {
		toggle_totals(browser);
	} else if (key == 'r') {
		outline->shows_callees = !outline->shows_callees;
		outline_forget_graphs(outline);
		outline_lay_out(outline);
	} else if (key == 'g') {
		if (!browser->flame.is_built)
			show_work(browser);
		browser->page = PAGE_FLAME;
	} else if (key == PRESS_ENTER && !scene->figures.has_stacks) {
		annotate_selected(browser);
	} else if (key == 'q') {
		browser->is_done = true;
	} else {
		return false;
	}
	return true;
}

static void switch_event(struct browser *browser, bool backwards)
{
	struct scene *scene = browser->scene;
	size_t count = scene->profile->events.count;
	for (size_t step = 1; step < count; step++) {
		u32 event = (scene->event + (backwards ? count - step : step)) % count;
		if (browser->live || tally_total(&scene->breakdown->tally, event).samples) {
			browser_clear(browser);
			scene->event = event;
			return browser_apply(browser);
		}
	}
	browser_say(browser, "no other event has samples");
}

static void common_key(struct browser *browser, int key)
{
	struct narrowing *narrowing = &browser->scene->narrowing;
	struct live_controls *live = browser->live;
	if (key == 'a' && browser->page != PAGE_CODE) {
		annotate_selected(browser);
	} else if (key == PRESS_TAB || key == PRESS_BACK_TAB) {
		switch_event(browser, key == PRESS_BACK_TAB);
	} else if (key == 'K' || key == 'U') {
		bool *hides = key == 'K' ? &narrowing->hides_kernel : &narrowing->hides_user;
		*hides = !*hides;
		browser_apply_to_code(browser);
	} else if (key == ' ' && live) {
		live->is_paused = !live->is_paused;
	} else if (key == 'z' && live) {
		live->forgets_history = !live->forgets_history;
	} else if (key == 'h' || key == '?') {
		browser_show_help(browser);
	} else if (key == 'i') {
		browser_show_facts(browser);
	} else if (key == 'Q') {
		browser->is_done = true;
	} else {
		browser_ask(browser, key);
	}
}

static void answer_dialog(struct browser *browser, int key)
{
	struct dialog *dialog = &browser->dialog;
	enum dialog_outcome outcome = dialog_key(dialog, key);
	bool follows = browser->answers_each_edit && dialog->kind == DIALOG_QUESTION;
	if (outcome == DIALOG_GOES_ON || (outcome == DIALOG_EDITED && !follows))
		return;
	AUTO_FREE char *text =
		text_copy(outcome == DIALOG_CANCELLED ? "" : output_contents(&dialog->answer));
	size_t item = dialog->scroll.cursor;
	if (outcome != DIALOG_EDITED)
		dialog_close(dialog);
	if (outcome != DIALOG_CANCELLED || follows)
		browser->answer(browser, text, item);
}

static void browser_key(struct browser *browser, int key)
{
	static bool (*const page_keys[])(struct browser *, int) = {
		[PAGE_TABLE] = table_key, [PAGE_FLAME] = flame_key, [PAGE_CODE] = code_key
	};
	browser->is_done |= key == SCREEN_GONE;
	if (key == SCREEN_GONE || key == SCREEN_CHANGED)
		return;
	free(browser->message);
	browser->message = NULL;
	if (browser->dialog.kind)
		answer_dialog(browser, key);
	else if (!page_keys[browser->page](browser, key))
		common_key(browser, key);
}

static bool take_key(struct browser *browser, int milliseconds)
{
	int key = screen_read_key(milliseconds);
	if (key == NO_KEY)
		return false;
	browser_key(browser, key);
	browser_draw(browser);
	return true;
}

void browser_serve(struct browser *browser, int milliseconds)
{
	u64 now = clock_now(), deadline = now + (u64)milliseconds * NS_PER_MS;
	while (!browser->is_done && now < deadline &&
	       take_key(browser, (int)((deadline - now) / NS_PER_MS)))
		now = clock_now();
}

void browser_run(struct browser *browser)
{
	browser_draw(browser);
	/* The flame graph is built while the user reads, and not between keys that would undo it.
	 */
	for (bool is_idle = true; !browser->is_done;) {
		if (is_idle && !browser->is_only_code)
			flame_view_prepare(&browser->flame);
		is_idle = !take_key(browser, is_idle ? -1 : IDLE_MS);
	}
}
