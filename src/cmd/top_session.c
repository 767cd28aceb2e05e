/*
 * top's sink. The browser runs inside the pipeline's ticks: each waits for keys until the next is
 * due, so a key is answered at once and nothing needs a lock.
 */
#include <malloc.h>
#include <unistd.h>

#include "base/clock.h"
#include "cmd/console.h"
#include "cmd/top.h"
#include "view/report.h"

#define KEY_WAIT_MS 100
#define FIRST_UPDATE (200 * NS_PER_MS)
#define DEFAULT_TEXT_ROWS 20
/* The profile starts afresh when its tables have doubled, and grown by this much. */
#define RENEWAL_BYTES (2 * MIB)

struct top {
	struct sink sink;
	const struct top_settings *settings;
	struct output *out;
	struct profile profile;
	struct code_store code;
	struct columns columns; /* what the samples are kept apart by */
	struct filter filter;
	struct window window;
	struct scene scene;
	struct live_controls controls;
	bool browses, is_prepared, is_annotating;
	struct browser browser;
	struct hushed_streams hushed;

	u64 start_time, update_time, updates;
	u64_vector counted; /* by event: the samples up to the last update */
	size_t size_at_renewal;
	bool is_renewing, was_renewed;
};

static struct top *top_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct top, sink);
}

/* The keys depend on the events, and may point into the profile's strings. */
static struct error *choose_columns(struct top *top)
{
	struct column_options *options = &top->scene.options;
	struct column_options first = top->settings->columns;
	TRY(columns_init(&top->columns, &first, &top->profile));
	if (top->columns.keys.needs & NEEDS_BRANCH)
		return error_usage("top takes no branch records, so it cannot sort by them");
	if (!top->is_prepared && !first.sort && !first.fields &&
	    top->columns.keys.needs & NEEDS_CODE)
		top->browser.first_sort = options->sort = "dso,symbol";
	top->is_prepared = true;
	return NULL;
}

static struct error *take_samples(struct sink *sink, struct profile *profile,
				  const struct sample *samples, size_t count)
{
	struct top *top = top_of(sink);
	if (!top->is_prepared)
		TRY(choose_columns(top));
	return top->filter.sink.samples(&top->filter.sink, profile, samples, count);
}

/* Threads are filtered as they come, and code by the table. */
static void init_filter(struct top *top, const struct filter_options *by_thread)
{
	error_destroy(filter_init(&top->filter, by_thread, &top->window.incoming.sink));
}

static struct error *move_to_renewed(struct sink *sink, struct profile_copier *copier)
{
	struct top *top = top_of(sink);
	browser_clear(&top->browser);
	window_move(&top->window, copier);
	error_destroy(choose_columns(top));
	const struct filter_options *by_thread = top->filter.options;
	filter_deinit(&top->filter);
	init_filter(top, by_thread);
	top->size_at_renewal = profile_table_bytes(copier->to);
	top->is_renewing = false;
	top->was_renewed = true;
	return NULL;
}

static void write_annotation(struct top *top)
{
	const struct scene *scene = &top->scene;
	AUTO_VECTOR hot_bodies bodies = { 0 };
	hot_bodies_find(&bodies, scene->profile, scene->tally, scene->event,
			top->settings->annotated, NULL);
	if (!bodies.count) {
		output_text(top->out, "# No sample was taken in that function.\n\n");
		return;
	}
	CLEANUP(annotation_deinit) struct annotation annotation;
	annotation_init(&annotation, scene->profile, scene->tally, scene->event, bodies.items->key,
			&top->settings->annotation);
	annotation_write(top->out, &annotation, &(struct annotation_style){ 0 });
}

static void write_json(struct top *top, const struct report_style *style)
{
	const struct scene *scene = &top->scene;
	AUTO_OUTPUT struct output table = OUTPUT_IN_MEMORY;
	report_write_json(&table, &scene->listing, style);
	output_format(top->out,
		      "{\"seconds\": %.3f, \"rate\": %.1f, \"kernel_weight\": %" PRIu64
		      ", \"lost\": %" PRIu64 ", \"whole_stacks\": %" PRIu64 ", ",
		      (double)(top->update_time - top->start_time) / NS_PER_SECOND,
		      top->controls.rates.items[scene->event], scene->figures.kernel_weight,
		      top->profile.totals.items[scene->event].lost,
		      scene->figures.has_stacks ? scene->figures.whole_stacks : 0);
	for (const char *at = output_contents(&table) + 1; *at; at++)
		if (*at != '\n')
			output_char(top->out, *at);
	output_char(top->out, '\n');
}

static struct error *write_tables(struct top *top)
{
	struct scene *scene = &top->scene;
	for (scene->event = 0; scene->event < top->profile.events.count; scene->event++) {
		TRY(scene_build(scene));
		struct report_style style = { &scene->columns, DEFAULT_GRAPH_STYLE };
		style.graph.order = scene_shows_totals(scene) ? ORDER_CALLER : ORDER_CALLEE;
		if (top->settings->is_json) {
			write_json(top, &style);
			continue;
		}
		style.has_colour = console_has_colour(top->out->fd);
		output_format(top->out, "# %.1f s: ",
			      (double)(top->update_time - top->start_time) / NS_PER_SECOND);
		browser_write_figures(top->out, scene, &top->controls);
		output_char(top->out, '\n');
		if (top->settings->annotated)
			write_annotation(top);
		else
			report_write(top->out, &scene->listing, &style);
	}
	scene_clear(scene);
	return output_flush(top->out);
}

static void take_rates(struct top *top, u64 now)
{
	for (size_t event = 0; event < top->profile.totals.count; event++) {
		u64 samples = top->profile.totals.items[event].samples;
		u64 *counted = vector_at(&top->counted, event);
		*vector_at(&top->controls.rates, event) = (double)(samples - *counted) *
							  NS_PER_SECOND /
							  (double)MAX(now - top->update_time, 1);
		*counted = samples;
	}
	top->update_time = now;
}

static struct error *update(struct top *top)
{
	take_rates(top, clock_now());
	if (top->controls.is_paused) {
		window_drop_incoming(&top->window);
		return NULL;
	}
	browser_clear(&top->browser);
	window_step(&top->window, !top->controls.forgets_history);
	top->sink.is_done = ++top->updates == top->settings->iterations;
	return top->browses ? NULL : write_tables(top);
}

/* The browser fills at once, and then slows down to the chosen pace. */
static bool is_update_due(const struct top *top)
{
	u64 delay = top->controls.delay;
	if (top->browses && !top->window.shown.tally.rows.count &&
	    top->window.incoming.tally.rows.count)
		delay = MIN(delay, FIRST_UPDATE);
	else if (top->browses)
		delay = MIN(delay, MAX(2 * (top->update_time - top->start_time), FIRST_UPDATE));
	return clock_now() >= top->update_time + delay;
}

static struct error *serve_browser(struct top *top)
{
	struct browser *browser = &top->browser;
	if (!top->scene.is_built) {
		TRY(browser_rebuild(browser));
		if (top->is_annotating && top->scene.figures.all.samples)
			top->is_annotating =
				!browser_annotate(browser, top->settings->annotated, NULL);
		browsing_show_warning(browser);
		browser_draw(browser);
	}
	browser_serve(browser, KEY_WAIT_MS);
	top->sink.is_done |= browser->is_done;
	return NULL;
}

static struct error *tick(struct sink *sink, struct profile *profile)
{
	struct top *top = top_of(sink);
	if (!top->is_prepared)
		TRY(choose_columns(top));
	vector_resize(&top->controls.rates, profile->events.count);
	/* The old tables have left holes all over the heap. */
	if (top->was_renewed)
		malloc_trim(0);
	top->was_renewed = false;
	if (is_update_due(top))
		TRY(update(top));
	if (!top->is_renewing &&
	    profile_table_bytes(profile) > 2 * top->size_at_renewal + RENEWAL_BYTES)
		sink->wants_renewal = top->is_renewing = true;
	return top->browses ? serve_browser(top) : NULL;
}

static struct error *start(void *context, struct source *source)
{
	struct top *top = context;
	top->start_time = top->update_time = clock_now();
	streams_restore(&top->hushed);
	return top->browses ? browsing_begin(STDOUT_FILENO) : NULL;
}

/* What came after the last update is printed too, and so is a table when the browser closes. */
static struct error *finish(void *context, struct profile *profile)
{
	struct top *top = context;
	browsing_end();
	bool has_news = top->window.incoming.tally.rows.count || !top->updates;
	if (top->sink.is_done || (!top->browses && !has_news))
		return NULL;
	if (!top->is_prepared)
		TRY(choose_columns(top));
	if (top->browses && !top->scene.most_rows)
		top->scene.most_rows = DEFAULT_TEXT_ROWS;
	top->scene.wants_graphs &= !top->browses;
	top->browses = top->controls.is_paused = false;
	return update(top);
}

static struct error *save(struct live_controls *controls, const char *path)
{
	return top_save(&CONTAINER_OF(controls, struct top, controls)->scene, path);
}

static void init_scene(struct top *top)
{
	const struct top_settings *settings = top->settings;
	enum call_graph mode = settings->recording.sampler.call_graph;
	bool asks_for_graphs = mode != CALL_GRAPH_DEFAULT && mode != CALL_GRAPH_NONE;
	top->scene = (struct scene){
		.profile = &top->profile,
		.breakdown = &top->window.shown,
		.only = filter_tests_code(&settings->filter) ? &settings->filter : NULL,
		.narrowing = { .hides_kernel = settings->hides_kernel,
			       .hides_user = settings->hides_user },
		.wants_graphs = asks_for_graphs,
		.options = settings->columns,
		.percent_limit = settings->percent_limit,
		.fewest_samples = settings->fewest_samples,
		.most_rows = settings->most_rows || top->browses ? settings->most_rows :
								   DEFAULT_TEXT_ROWS,
	};
	top->scene.options.children =
		settings->children ? settings->children == CHOICE_YES : asks_for_graphs;
	browser_init(&top->browser, &top->scene, &top->controls, &settings->annotation);
	top->browser.outline.shows_callees = top->scene.options.children;
}

static void top_deinit(struct top *top)
{
	streams_restore(&top->hushed);
	browsing_end();
	browser_deinit(&top->browser);
	scene_deinit(&top->scene);
	filter_deinit(&top->filter);
	window_deinit(&top->window);
	code_store_deinit(&top->code);
	profile_deinit(&top->profile);
	vector_deinit(&top->counted);
	vector_deinit(&top->controls.rates);
}

struct error *top_run(struct top_settings *settings, struct invocation *call)
{
	bool browses;
	TRY(browsing_choose(settings->is_tui, settings->is_stdio || settings->is_json, &browses));
	if (settings->is_json && settings->annotated)
		return error_usage("--sym-annotate does not go with --json");
	struct filter_options by_thread = { .comms = settings->filter.comms };
	CLEANUP(top_deinit)
	struct top top = {
		.sink = { take_samples, .tick = tick, .merges_stray_callers = true,
			  .renewed = move_to_renewed },
		.settings = settings,
		.out = call->out,
		.controls = { settings->delay, .forgets_history = settings->forgets_history,
			      .save = save },
		.browses = browses,
		.is_annotating = settings->annotated,
		.hushed = { { -1, -1, -1 } },
	};
	profile_init(&top.profile);
	top.profile.code = browses || settings->annotated ? &top.code : NULL;
	window_init(&top.window, &top.columns.keys);
	init_filter(&top, &by_thread);
	init_scene(&top);
	struct recording_hooks hooks = { start, .finished = finish, .context = &top,
					 .stdout_to_stderr = settings->is_json,
					 .hides_progress = true };
	CLEANUP(guest_filter_deinit) struct guest_filter sides = { 0 };
	if (settings->guests)
		TRY(guest_filter_init(&sides, settings->guests, &top.sink));
	/* A command gets neither the keys nor the screen. */
	if (browses && call->word_count)
		streams_hush(&top.hushed, STDIN_FILENO);
	return recording_run(&settings->recording, call, &hooks, &top.profile,
			     settings->guests ? &sides.sink : &top.sink);
}
