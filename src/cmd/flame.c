#include <unistd.h>

#include "analysis/browse/collector.h"
#include "analysis/builds.h"
#include "base/text.h"
#include "cmd/console.h"
#include "cmd/reading.h"
#include "cmd/recording.h"
#include "cmd/result_file.h"
#include "view/flame_svg.h"
#include "view/web/page.h"

#define DEFAULT_MIN_WIDTH 0.1
#define MIN_WIDTH 200
#define MAX_WIDTH 100000
#define MANY_PAGE_SAMPLES 2000000

struct settings {
	struct reading_options reading;
	struct recording_options recording;
	const char *output, *title;
	u64 width;
	double min_width;
	bool is_reversed, is_inverted, is_diff;
};

/* A profile, recorded now or read, with its totals for an SVG or its samples for a page. */
struct input {
	struct profile profile;
	struct tally tally;
	struct collector collector;
	struct sink *sink;
};

static bool writes_page(const struct settings *settings)
{
	return text_ends_with(settings->output, ".html") ||
	       text_ends_with(settings->output, ".htm");
}

static void input_init(struct input *input, const struct settings *settings)
{
	profile_init(&input->profile);
	tally_init(&input->tally);
	input->tally.sink.merges_stray_callers = input->tally.sink.ignores_addresses = true;
	collector_init(&input->collector);
	input->collector.hides_inlined = settings->reading.input.naming.no_inline;
	input->sink = writes_page(settings) ? &input->collector.sink : &input->tally.sink;
}

static void input_deinit(struct input *input)
{
	collector_deinit(&input->collector);
	tally_deinit(&input->tally);
	profile_deinit(&input->profile);
}

static struct error *record(struct settings *settings, struct invocation *call, struct input *input)
{
	TRY(input_refuse_naming(&settings->reading.input));
	if (settings->reading.filter.time)
		return error_usage("--time needs -i FILE; use --duration to end a recording");
	if (settings->recording.waiting.is_off_cpu)
		settings->reading.filter.event = OFF_CPU_EVENT_NAME;
	CLEANUP(filter_deinit) struct filter filter;
	TRY(filter_init(&filter, &settings->reading.filter, input->sink));
	struct recording_hooks hooks = { .stdout_to_stderr = text_equal(settings->output, "-") };
	return recording_run(&settings->recording, call, &hooks, &input->profile, &filter.sink);
}

/* With a file, the options that would name a target choose among its samples instead. */
static struct error *read_file(const struct settings *settings, char *path, struct input *input)
{
	const struct recording_options *recording = &settings->recording;
	const struct target *target = &recording->target;
	const struct sampler_options *sampler = &recording->sampler;
	if (target->all_cpus || target->user || target->duration || target->cgroups.count ||
	    sampler->frequency || sampler->period || sampler->call_graph || sampler->ring_size ||
	    sampler->delay)
		return error_hint(error_usage("options for recording need something to record"),
				  "give a command after --, or -p PID, and no -i");
	struct reading_options reading = settings->reading;
	reading.filter.pids = target->pids;
	reading.filter.tids = target->tids;
	reading.filter.cpus = target->cpus;
	CLEANUP(text_vector_deinit) text_vector containers = { 0 };
	if (target->container)
		text_split(target->container, ',', &containers);
	reading.filter.containers = containers;
	reading.filter.event = recording->events.count ? *vector_last(&recording->events) : NULL;
	if (path)
		reading.input.paths = (text_vector){ &path, 1 };
	return reading_run(&reading, &input->profile, input->sink);
}

static struct flame_source choose_source(const struct input *input)
{
	return (struct flame_source){ &input->profile, &input->tally,
				      reading_choose_event(&input->profile, &input->tally) };
}

static char *compose_note(const struct flame *flame, const struct flame_source *source)
{
	if (flame->changes)
		return text_format(
			"colours compare with the earlier recording, %.2f%% of which was "
			"in stacks that are gone",
			percent_of(flame->weight_gone, flame->changes->weight_before));
	if (source->profile->totals.items[source->event].has_stacks)
		return source->profile->lost ?
			       text_format("%" PRIu64 " samples lost", source->profile->lost) :
			       NULL;
	const char *reason =
		"the graph is flat because the recording has no stacks: record with -g";
	console_say("%s", reason);
	return text_copy(reason);
}

static char *compose_title(const struct settings *settings, const struct invocation *call)
{
	if (settings->title)
		return text_copy(settings->title);
	if (settings->is_diff)
		return text_format("%s \u2192 %s", call->words[0], call->words[1]);
	const char *kind = settings->is_reversed ? "Reversed flame graph" : "Flame graph";
	return call->word_count ? text_format("%s of %s", kind, path_base(call->words[0])) :
				  text_copy(kind);
}

static struct error *draw(const struct settings *settings, const struct invocation *call,
			  const struct input *input, const struct input *before, struct output *out)
{
	struct flame_source source = choose_source(input);
	struct flame_source earlier = before ? choose_source(before) : source;
	struct amount total = tally_total(source.tally, source.event);
	if (!total.weight || !tally_total(earlier.tally, earlier.event).weight)
		return error_new("there are no samples to draw");
	double width = settings->width ? (double)settings->width : FLAME_DEFAULT_WIDTH;
	struct flame_options options = {
		.is_reversed = settings->is_reversed,
		.hides_inlined = settings->reading.input.naming.no_inline,
		.min_share = settings->min_width / (width - 2 * FLAME_MARGIN),
	};
	CLEANUP(flame_deinit) struct flame flame;
	flame_init(&flame, &source, before ? &earlier : NULL, &options);
	AUTO_FREE char *title = compose_title(settings, call);
	AUTO_FREE char *note = compose_note(&flame, &source);
	struct flame_style style = {
		.title = title,
		.note = note,
		.event = total.weight == total.samples ? NULL :
							 &input->profile.events.items[source.event],
		.width = settings->width,
		.is_inverted = settings->is_inverted,
	};
	flame_svg_write(out, &flame, &style);
	return NULL;
}

static const char *name_input(const struct settings *settings, const struct invocation *call)
{
	const text_vector *paths = &settings->reading.input.paths;
	const char *container = settings->recording.target.container;
	if (settings->is_diff)
		return path_base(call->words[1]);
	if (paths->count)
		return paths->count == 1 ? path_base(*paths->items) : "Merged recordings";
	if (target_is_running(&settings->recording.target))
		return container ? container : "Profile";
	return call->word_count ? path_base(call->words[0]) : "Profile";
}

static struct error *draw_page(const struct settings *settings, const struct invocation *call,
			       struct input *input, struct input *before, struct output *out)
{
	if (!input->collector.events.count || (before && !before->collector.events.count))
		return error_new("there are no samples to draw");
	CLEANUP(store_deinit) struct store store;
	store_init(&store);
	collector_finish(&input->collector, &input->profile, &store, name_input(settings, call));
	if (before)
		collector_finish(&before->collector, &before->profile, &store,
				 path_base(call->words[0]));
	size_t samples = 0;
	vector_each(series, &store.series)
		samples += series->samples.count;
	if (samples > MANY_PAGE_SAMPLES)
		console_say("a page of %zu samples is slow; `sear serve` suits them better",
			    samples);
	page_write(out, &(struct page_options){ &store, settings->title, settings->is_reversed,
						settings->is_inverted });
	return NULL;
}

static struct error *check_settings(const struct settings *settings, const struct invocation *call)
{
	bool has_files = settings->reading.input.paths.count;
	if (settings->is_diff && (call->word_count != 2 || has_files))
		return error_usage("--diff takes two recordings: sear flame --diff BEFORE AFTER");
	if (has_files && call->word_count)
		return error_usage("give either -i FILE or a command to run");
	if (settings->width && (settings->width < MIN_WIDTH || settings->width > MAX_WIDTH))
		return error_usage("--width is between %d and %d pixels", MIN_WIDTH, MAX_WIDTH);
	if (text_ends_with(settings->output, ".sear") ||
	    text_ends_with(settings->output, ".data") || text_ends_with(settings->output, ".png"))
		return error_usage(
			"flame writes SVG or HTML; give -o a name that ends in .svg or .html");
	if (writes_page(settings) && (settings->width || settings->min_width != DEFAULT_MIN_WIDTH))
		return error_usage("--width and --min-width are for SVG; a page keeps every frame");
	return NULL;
}

static struct error *make_graph(struct invocation *call)
{
	struct settings *settings = call->settings;
	TRY(check_settings(settings, call));
	bool is_live = !settings->is_diff && !settings->reading.input.paths.count &&
		       recording_has_target(&settings->recording, call);
	if (is_live && call->word_count && access(call->words[0], X_OK) < 0)
		TRY(input_refuse_as_word(call->words[0]));
	text_vector compared = { call->words, call->word_count };
	CLEANUP(result_file_deinit) struct result_file result;
	TRY(result_file_open(&result, settings->output,
			     settings->is_diff ? &compared : &settings->reading.input.paths,
			     call->out));
	CLEANUP(input_deinit) struct input input;
	input_init(&input, settings);
	CLEANUP(input_deinit) struct input before;
	input_init(&before, settings);
	if (is_live) {
		TRY(record(settings, call, &input));
		if (!settings->recording.quiet)
			recording_print_verdict(&input.profile);
	} else if (settings->is_diff) {
		TRY(read_file(settings, call->words[0], &before));
		TRY(read_file(settings, call->words[1], &input));
		builds_align(&before.profile, &input.profile);
	} else {
		TRY(read_file(settings, NULL, &input));
		if (!settings->recording.quiet)
			reading_print_gaps(&input.profile);
	}
	struct input *earlier = settings->is_diff ? &before : NULL;
	TRY(writes_page(settings) ? draw_page(settings, call, &input, earlier, result.out) :
				    draw(settings, call, &input, earlier, result.out));
	TRY(result_file_finish(&result));
	if (result.path && !settings->recording.quiet)
		console_say("wrote %s", result.path);
	return NULL;
}

#define FIELD(name) offsetof(struct settings, name)

static const struct option options[] = {
	{ 'o', "output", "FILE", option_text, FIELD(output),
	  "NAME.svg, NAME.html, or - for standard output (default flame.svg)" },
	{ 0, "title", "TEXT", option_text, FIELD(title), "the heading" },
	{ 0, "width", "PIXELS", option_unsigned, FIELD(width),
	  "a fixed width (by default it fills the browser's window)" },
	{ 0, "min-width", "PIXELS", option_real, FIELD(min_width),
	  "leave out narrower frames (default 0.1; 0 keeps all for zooming)" },
	{ 0, "minwidth", "PIXELS", option_real, FIELD(min_width) },
	{ 0, "reverse", NULL, option_flag, FIELD(is_reversed),
	  "merge stacks from the sampled function towards its callers" },
	{ 0, "inverted", NULL, option_flag, FIELD(is_inverted), "hang the graph from the top" },
	{ 0, "diff", NULL, option_flag, FIELD(is_diff),
	  "draw the second of two recordings, coloured by its changes from the first" },
	{ 0 },
};

static const struct option_group groups[] = {
	{ "Graph", options },
	{ "Input", input_options, FIELD(reading.input) },
	{ "Filters", filter_options, FIELD(reading.filter), "cdS" },
	{ "Target (with -i, --pid, --tid, --cpu, --container and --event are filters)",
	  target_options, FIELD(recording.target), "i" },
	{ NULL, duration_options, FIELD(recording.target) },
	{ "Sampling", sampling_options, FIELD(recording), "k" },
	{ 0 },
};

/* The words after --diff are no command, so more options may follow them. */
static struct error *run_flame(struct invocation *call)
{
	const struct settings *settings = call->settings;
	if (!settings->is_diff)
		return make_graph(call);
	AUTO_VECTOR text_vector line = { 0 }, files = { 0 };
	vector_push(&line, "flame");
	for (size_t i = 0; i <= call->word_count; i++)
		vector_push(&line, call->words[i]);
	bool wants_help = false;
	TRY(options_parse(&(struct option_syntax){ groups }, line.items, call->settings, &files,
			  &wants_help));
	if (wants_help) {
		command_write_help(command_find("flame"), call->out);
		return NULL;
	}
	struct invocation comparison = *call;
	comparison.words = files.items;
	comparison.word_count = files.count;
	return make_graph(&comparison);
}

static const struct command command = {
	.name = "flame",
	.summary = "draw a flame graph of a command, a process or a recording",
	.usage = "[OPTIONS] -- COMMAND...\n"
		 "[OPTIONS] -p PID [--duration TIME]\n"
		 "[OPTIONS] [-i FILE]\n"
		 "[OPTIONS] --diff BEFORE AFTER",
	.examples = "sear flame -- ./program input.txt\n"
		    "sear flame -p 1234 --duration 10 -o server.svg\n"
		    "sear flame -o profile.html -- ./program\n"
		    "sear flame -i perf.data --reverse --inverted\n"
		    "sear flame --diff before.sear after.sear",
	.syntax = { .groups = groups, .stops_at_word = true },
	.settings_size = sizeof(struct settings),
	.defaults =
		&(const struct settings){ .output = "flame.svg", .min_width = DEFAULT_MIN_WIDTH },
	.run = run_flame,
};
REGISTER_COMMAND(command);
