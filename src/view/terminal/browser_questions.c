/* The keys that ask something first, and what their answers do. */
#include <time.h>

#include "base/text.h"
#include "view/terminal/browser.h"

#define SHORTEST_DELAY (100 * NS_PER_MS)

static const char *const sort_choices[] = {
	"symbol", "dso,symbol", "comm,dso,symbol", "pid,symbol", "srcline,symbol", "srcfile", "dso",
	"comm",	  "pid",	"tgid,comm",	   "container",
};

static bool take_count(struct browser *browser, const char *text, u64 *count)
{
	u64 value = 0;
	if (*text && !parse_unsigned(text, &value)) {
		browser_say(browser, "'%s' is not a whole number", text);
		return false;
	}
	*count = value;
	return true;
}

static void set_most_rows(struct browser *browser, const char *text, size_t item)
{
	if (take_count(browser, text, &browser->scene->most_rows))
		browser_relist(browser);
}

static void set_fewest_samples(struct browser *browser, const char *text, size_t item)
{
	if (take_count(browser, text, &browser->scene->fewest_samples))
		browser_relist(browser);
}

static void set_delay(struct browser *browser, const char *text, size_t item)
{
	u64 delay;
	if (parse_duration(text, NS_PER_SECOND, &delay) && delay >= SHORTEST_DELAY)
		browser->live->delay = delay;
	else
		browser_say(browser, "'%s' is not a time of 0.1 seconds or more", text);
}

static void set_code_threshold(struct browser *browser, const char *text, size_t item)
{
	double percent = 0;
	if (*text && (!parse_real(text, &percent) || percent < 0 || percent > 100))
		return browser_say(browser, "'%s' is not a percentage", text);
	browser->code.style.min_percent = percent;
	code_view_arrange(&browser->code);
}

static void annotate_named(struct browser *browser, const char *text, size_t item)
{
	if (*text)
		browser_annotate(browser, text, NULL);
}

static void search(struct browser *browser, const char *text, size_t item)
{
	char **wanted = browser->page == PAGE_CODE  ? &browser->code_search :
			browser->page == PAGE_FLAME ? &browser->flame.search :
						      &browser->scene->search;
	free(*wanted);
	*wanted = text_copy(text);
	if (browser->page == PAGE_TABLE) {
		browser->outline.scroll.cursor = 0;
		browser->outline.selected_path = 0;
		browser_relist(browser);
	} else if (browser->page == PAGE_CODE && !code_view_find(&browser->code, text)) {
		browser_say(browser, "not found: %s", text);
	}
}

static void save(struct browser *browser, const char *text, size_t item)
{
	struct error *error = !*text || text_equal(text, "-") ?
				      error_new("a file needs a name") :
				      browser->live->save(browser->live, text);
	if (error)
		browser_say(browser, "%s", error->message);
	else
		browser_say(browser, "saved %" PRIu64 " samples: sear report -i %s",
			    browser->scene->figures.shown.samples, text);
	error_destroy(error);
}

static void choose_sort(struct browser *browser, const char *text, size_t item)
{
	browser->scene->options.sort = item ? sort_choices[item - 1] : browser->first_sort;
	browser->scene->options.fields = item ? NULL : browser->first_fields;
	browser->outline.scroll.cursor = 0;
	browser_apply(browser);
}

static void offer_sorts(struct browser *browser)
{
	struct dialog *dialog = &browser->dialog;
	dialog_open(dialog, DIALOG_MENU, "Break down by");
	vector_push(&dialog->items, text_copy("as at the start"));
	for (size_t i = 0; i < ARRAY_SIZE(sort_choices); i++) {
		vector_push(&dialog->items, text_copy(sort_choices[i]));
		if (browser->scene->options.sort == sort_choices[i])
			dialog->scroll.cursor = (s64)i + 1;
	}
	browser->answer = choose_sort;
}

static void choose_zoom(struct browser *browser, const char *text, size_t item)
{
	struct zoom zoom = browser->offers.items[item].zoom;
	zoom.name = text_copy(zoom.name);
	vector_push(&browser->scene->narrowing.zooms, zoom);
	browser->outline.scroll.cursor = 0;
	(zoom.kind == ZOOM_LIBRARY ? browser_apply_to_code : browser_apply)(browser);
}

/* As in perf, the same key zooms out again. */
static bool undo_zoom(struct browser *browser, enum zoom_kind kind)
{
	zoom_list *zooms = &browser->scene->narrowing.zooms;
	vector_each(zoom, zooms) {
		if (zoom->kind != kind)
			continue;
		browser_zoom_out(browser, zoom);
		return true;
	}
	return false;
}

/* The cursor starts on the one in which the selected function was sampled most. */
static void offer_zooms(struct browser *browser, enum zoom_kind kind)
{
	static const char *const titles[] = { "Zoom into a thread", "Zoom into a process",
					      "Zoom into a container", "Zoom into a library" };
	if (undo_zoom(browser, kind))
		return;
	const struct scene *scene = browser->scene;
	u32 function = browser->page == PAGE_TABLE ? outline_function(&browser->outline) : 0;
	zoom_offers *offers = &browser->offers;
	zoom_offers_deinit(offers);
	zoom_offers_find(offers, kind, scene->profile, scene->tally, scene->event,
			 scene->profile->functions.items[function].name);
	struct dialog *dialog = &browser->dialog;
	dialog_open(dialog, DIALOG_MENU, titles[kind]);
	vector_each(offer, offers) {
		AUTO_FREE char *number = kind == ZOOM_THREAD || kind == ZOOM_PROCESS ?
						 text_format(" (%d)", offer->zoom.number) :
						 text_copy("");
		vector_push(&dialog->items,
			    text_format("%6.2f%%  %s%s",
					percent_of(offer->weight, scene->table.total.weight),
					offer->zoom.name, number));
		if (offer->function_weight > offers->items[dialog->scroll.cursor].function_weight)
			dialog->scroll.cursor = offer - offers->items;
	}
	browser->answer = choose_zoom;
}

static void suggest_file_name(struct output *answer)
{
	char name[64];
	struct tm now;
	localtime_r(&(time_t){ time(NULL) }, &now);
	output_bytes(answer, name, strftime(name, sizeof name, "top-%Y%m%d-%H%M%S.sear", &now));
}

bool browser_ask(struct browser *browser, int key)
{
	static const struct {
		int key;
		bool is_live;
		const char *title;
		void (*answer)(struct browser *browser, const char *text, size_t item);
	} questions[] = {
		{ '/', false, "Search", search },
		{ 's', false, "Annotate the function", annotate_named },
		{ 'f', false, "Fewest samples in a row of the table", set_fewest_samples },
		{ 'F', false, "Smallest percentage in an annotation", set_code_threshold },
		{ 'd', true, "Seconds between updates", set_delay },
		{ 'e', true, "Most rows (0 for all)", set_most_rows },
		{ 'w', true, "Save as", save },
	};
	for (size_t i = 0; i < ARRAY_SIZE(questions); i++) {
		if (questions[i].key != key || (questions[i].is_live && !browser->live))
			continue;
		dialog_open(&browser->dialog, DIALOG_QUESTION, questions[i].title);
		browser->answer = questions[i].answer;
		browser->answers_each_edit = key == '/' && browser->page != PAGE_CODE;
		if (key == 'w')
			suggest_file_name(&browser->dialog.answer);
		return true;
	}
	static const char zoom_keys[] = "tpcl";
	const char *zoom =
		key > 0 && key < PRESS_BACKSPACE ? strchr(zoom_keys, key == 'd' ? 'l' : key) : NULL;
	if (browser->page == PAGE_CODE || (!zoom && (key != 'o' || browser->page != PAGE_TABLE)))
		return false;
	if (zoom)
		offer_zooms(browser, zoom - zoom_keys);
	else
		offer_sorts(browser);
	return true;
}
