/* The frame around each page: two lines of heading, and a last line of hints or a message. */
#include "view/terminal/browser.h"

void browser_write_figures(struct output *out, const struct scene *scene,
			   const struct live_controls *live)
{
	const struct scene_figures *figures = &scene->figures;
	output_format(out, "%" PRIu64 " samples", figures->all.samples);
	if (live)
		output_format(out, "  %.0f/s", live->rates.items[scene->event]);
	output_format(out, "  kernel %.1f%%  lost %" PRIu64,
		      percent_of(figures->kernel_weight, figures->all.weight),
		      scene->profile->totals.items[scene->event].lost);
	/* Text need not mark its cut stacks, so finding none proves nothing. */
	enum profile_origin origin = scene->profile->origin;
	bool is_known = (origin != ORIGIN_SCRIPT && origin != ORIGIN_FOLDED) ||
			figures->whole_stacks < figures->all.samples;
	if (figures->has_stacks && figures->all.samples && is_known)
		output_format(out, "  whole stacks %.1f%%",
			      percent_of(figures->whole_stacks, figures->all.samples));
}

static void draw_bar(const struct browser *browser)
{
	const struct scene *scene = browser->scene;
	AUTO_OUTPUT struct output figures = OUTPUT_IN_MEMORY;
	output_text(&figures, "  ");
	if (scene->profile->events.count > 1)
		output_format(&figures, "(%u of %zu)  ", scene->event + 1,
			      scene->profile->events.count);
	browser_write_figures(&figures, scene, browser->live);
	const char *event = scene->profile->events.items[scene->event].name;
	struct pen pen = pen_at_row(0);
	int room = MAX(pen.end - 1 - (int)figures.size, pen.end / 5);
	pen_text(&pen, INK_BAR, " ");
	pen_fit(&pen, INK_BAR, event, MIN(screen_text_width(event), room));
	pen_text(&pen, INK_BAR, output_contents(&figures));
	pen_pad(&pen, INK_BAR, pen.end);
}

static void draw_narrowing(const struct scene *scene, struct pen *pen)
{
	const struct narrowing *narrowing = &scene->narrowing;
	vector_each(zoom, &narrowing->zooms) {
		pen_format(pen, INK_NOTE, " %s %s", zoom_kind_name(zoom->kind), zoom->name);
		if (zoom->kind == ZOOM_THREAD || zoom->kind == ZOOM_PROCESS)
			pen_format(pen, INK_NOTE, " (%d)", zoom->number);
		pen_text(pen, INK_NOTE, " ");
	}
	pen_format(pen, INK_NOTE, "%s%s", narrowing->hides_kernel ? " no kernel " : "",
		   narrowing->hides_user ? " no user code " : "");
	if (!narrowing_is_empty(narrowing))
		pen_format(pen, INK_NOTE, "= %.1f%% ",
			   percent_of(scene->figures.shown.weight, scene->table.total.weight));
}

/* False if there is nothing to say. */
static bool draw_choices(const struct browser *browser)
{
	const struct scene *scene = browser->scene;
	const struct live_controls *live = browser->live;
	struct pen pen = pen_at_row(1);
	if (live && live->is_paused)
		pen_text(&pen, INK_HOT, " PAUSED ");
	draw_narrowing(scene, &pen);
	if (browser->page == PAGE_TABLE && scene->search && *scene->search)
		pen_format(&pen, INK_NOTE, " search \"%s\" ", scene->search);
	if (browser->page == PAGE_TABLE && scene->fewest_samples)
		pen_format(&pen, INK_NOTE, " at least %" PRIu64 " samples ", scene->fewest_samples);
	if (browser->page == PAGE_FLAME)
		pen_text(&pen, INK_FAINT,
			 browser->flame.is_reversed ? " flame graph, callers on top " :
						      " flame graph ");
	if (browser->page == PAGE_TABLE)
		pen_format(&pen, INK_FAINT, " %zu row%s%s ", scene->listing.rows.count,
			   scene->listing.rows.count == 1 ? "" : "s",
			   !scene->figures.has_stacks	  ? "" :
			   browser->outline.shows_callees ? ", with callees" :
							    ", with callers");
	if (live)
		pen_format(&pen, INK_FAINT, " every %g s, %s", (double)live->delay / NS_PER_SECOND,
			   live->forgets_history ? "no history" : "decaying");
	return pen.column;
}

/* Each hint is a key, a space and its meaning, and ends in a comma. Those that fit are shown. */
static void draw_hints(struct pen *pen, const char *hints)
{
	for (const char *end; (end = strchr(hints, ',')); hints = end + 1) {
		int key = (int)strcspn(hints, " "), length = (int)(end - hints);
		if (pen->column + length + 1 > pen->end)
			break;
		pen_format(pen, INK_STRONG, " %.*s", key, hints);
		pen_format(pen, INK_FAINT, "%.*s ", length - key, hints + key);
	}
}

void browser_draw(struct browser *browser)
{
	screen_erase();
	draw_bar(browser);
	int top = 1 + draw_choices(browser);
	int bottom = screen_height() - 1;
	AUTO_OUTPUT struct output cut_name = OUTPUT_IN_MEMORY;
	if (browser->page == PAGE_CODE)
		code_view_draw(&browser->code, top, bottom);
	else if (browser->page == PAGE_FLAME)
		flame_view_draw(&browser->flame, top, bottom);
	else
		outline_draw(&browser->outline, top, bottom, &cut_name);
	struct pen pen = pen_at_row(top + 2);
	if (browser->page == PAGE_TABLE && !browser->outline.lines.count)
		pen_text(&pen, INK_NOTE,
			 browser->scene->figures.all.samples ? " Nothing matches." :
			 browser->live			     ? " Waiting for samples..." :
							       " No samples.");
	pen = pen_at_row(bottom);
	pen_pad(&pen, INK_PLAIN, pen.end);
	bool shows_name = cut_name.size && browser->outline.selected_path;
	pen.column = browser->message || shows_name;
	if (browser->message)
		pen_fit(&pen, INK_NOTE, browser->message, pen.end);
	else if (shows_name)
		pen_fit(&pen, INK_PLAIN, output_contents(&cut_name), pen.end);
	else
		draw_hints(&pen, browser_hints(browser));
	dialog_draw(&browser->dialog);
	screen_show();
}
