#include <unistd.h>

#include "base/text.h"
#include "cmd/browsing.h"
#include "cmd/command.h"
#include "cmd/console.h"
#include "cmd/reading.h"

#define DEFAULT_PERCENT_LIMIT 1

struct settings {
	struct reading_options reading;
	struct annotation_options annotation;
	struct annotation_style style;
	const char *symbol, *colour;
	double percent_limit; /* negative unless it was given */
	bool is_stdio, is_tui, is_json, is_quiet, skips_missing;
	bool hides_source, shows_samples, shows_periods;
};

static struct error *explain_absence(const struct profile *profile, const char *symbol)
{
	struct suggestion suggestion = { .typed = symbol };
	for (size_t i = 1; i < profile->functions.count; i++)
		suggestion_offer(&suggestion, function_name(profile, i));
	struct error *error = error_new("no sample was taken in a function named '%s'", symbol);
	if (suggestion.best && !text_equal(suggestion.best, symbol))
		return error_hint(error, "did you mean %s?", suggestion.best);
	return error_hint(error, "'sear report --no-children' lists the functions that have some");
}

static void write_all(struct output *out, const struct settings *settings,
		      const struct scene *scene, const hot_bodies *bodies)
{
	double limit = settings->percent_limit >= 0 ? settings->percent_limit :
		       settings->symbol		    ? 0 :
						      DEFAULT_PERCENT_LIMIT;
	size_t written = 0, left_out = 0;
	output_text(out, settings->is_json ? "{\"functions\": [" : "");
	vector_each(body, bodies) {
		if (out->failure ||
		    (percent_of(body->amount.weight, scene->table.total.weight) < limit &&
		     (written || settings->percent_limit >= 0))) {
			left_out++;
			continue;
		}
		CLEANUP(annotation_deinit) struct annotation annotation;
		annotation_init(&annotation, scene->profile, scene->tally, scene->event, body->key,
				&settings->annotation);
		annotation.whole = scene->table.total;
		if (settings->skips_missing && !annotation.has_code)
			continue;
		output_text(out, written++ && settings->is_json ? ",\n" : "");
		if (settings->is_json)
			annotation_write_json(out, &annotation);
		else
			annotation_write(out, &annotation, &settings->style);
	}
	output_text(out, settings->is_json ? "]}\n" : "");
	if (left_out && !settings->is_json && !settings->is_quiet)
		output_format(out,
			      "# Left out: %zu below %g%% each; --percent-limit 0 shows them.\n",
			      left_out, limit);
}

static struct error *browse(const struct settings *settings, struct scene *scene)
{
	CLEANUP(browser_deinit) struct browser browser;
	browser_init(&browser, scene, NULL, &settings->annotation);
	browser.code.style = settings->style;
	browser.is_only_code = true;
	TRY(browsing_begin(STDOUT_FILENO));
	browser_annotate(&browser, settings->symbol, NULL);
	browser_run(&browser);
	browsing_end();
	return NULL;
}

static struct error *show(struct invocation *call, struct scene *scene, bool browses)
{
	const struct settings *settings = call->settings;
	scene->event = reading_choose_event(scene->profile, &scene->breakdown->tally);
	TRY(scene_build(scene));
	AUTO_VECTOR hot_bodies bodies = { 0 };
	hot_bodies_find(&bodies, scene->profile, scene->tally, scene->event, settings->symbol,
			NULL);
	if (!bodies.count && settings->symbol)
		return explain_absence(scene->profile, settings->symbol);
	if (browses && bodies.count)
		return browse(settings, scene);
	console_start_pager(call->out);
	write_all(call->out, settings, scene, &bodies);
	return NULL;
}

static struct error *settle(struct settings *settings, const struct invocation *call)
{
	if (call->word_count + (settings->symbol != NULL) > 1)
		return error_usage("annotate takes one function, or a part of names");
	if (call->word_count)
		settings->symbol = call->words[0];
	const char *colour = settings->colour ? settings->colour : "never";
	if (*colour && !text_equal(colour, "auto") && !text_equal(colour, "never") &&
	    !text_equal(colour, "always"))
		return error_usage("--stdio-color is 'always', 'never' or 'auto'");
	struct annotation_style *style = &settings->style;
	style->has_colour = text_equal(colour, "auto") ? console_has_colour(call->out->fd) :
							 !text_equal(colour, "never");
	style->arrangement = settings->hides_source ? ARRANGE_INSTRUCTIONS : ARRANGE_MIXED;
	if (settings->shows_samples || settings->shows_periods)
		style->value = settings->shows_periods ? VALUE_PERIOD : VALUE_SAMPLES;
	return NULL;
}

static struct error *run(struct invocation *call)
{
	struct settings *settings = call->settings;
	TRY(settle(settings, call));
	bool browses;
	TRY(browsing_choose(settings->is_tui, settings->is_stdio || settings->is_json, &browses));
	CLEANUP(profile_deinit) struct profile profile;
	profile_init(&profile);
	CLEANUP(code_store_deinit)
	struct code_store code = { .naming = &settings->reading.input.naming };
	profile.code = &code;
	static const struct sort_keys no_keys;
	CLEANUP(breakdown_deinit) struct breakdown breakdown;
	breakdown_init(&breakdown, &no_keys);
	breakdown.sink.ignores_stacks = true;
	CLEANUP(filter_deinit) struct filter filter;
	TRY(filter_init(&filter, &settings->reading.filter, &breakdown.sink));
	TRY(reading_run_filter(&settings->reading, &profile, &filter));
	if (!profile.events.count)
		return NULL;
	CLEANUP(scene_deinit)
	struct scene scene = { &profile, &breakdown, .filter = &filter, .options.sort = "symbol" };
	return show(call, &scene, browses);
}

static struct error *option_percent_type(void *field, const char *text, bool negated)
{
	struct annotation_style *style = field;
	const char *base = strchr(text, '-');
	bool is_local = text_starts_with(text, "local-");
	if (!base || (!is_local && !text_starts_with(text, "global-")) ||
	    (!text_equal(base, "-period") && !text_equal(base, "-hits")))
		return error_usage(
			"'%s' is not local-period, local-hits, global-period or global-hits", text);
	style->value = is_local ? VALUE_LOCAL_PERCENT : VALUE_GLOBAL_PERCENT;
	style->by_samples = text_equal(base, "-hits");
	return NULL;
}

#define FIELD(name) offsetof(struct settings, name)

static const struct option options[] = {
	{ 's', "symbol", "NAME", option_text, FIELD(symbol),
	  "the function, or a part of its name" },
	{ 0, "percent-limit", "PERCENT", option_real, FIELD(percent_limit),
	  "in text, leave out functions below this (default 1, and 0 with a name)" },
	{ 0, "skip-missing", NULL, option_flag, FIELD(skips_missing),
	  "in text, leave out functions whose code cannot be had" },
	{ 0, "no-source", NULL, option_flag, FIELD(hides_source), "instructions alone" },
	{ 'l', "print-line", NULL, option_flag, FIELD(style.has_summary),
	  "begin each function with its hottest lines" },
	{ 'P', "full-paths", NULL, option_flag, FIELD(style.has_full_paths),
	  "source files with their folders" },
	{ 'n', "show-nr-samples", NULL, option_flag, FIELD(shows_samples),
	  "samples instead of percentages" },
	{ 0, "show-total-period", NULL, option_flag, FIELD(shows_periods),
	  "periods instead of percentages" },
	{ 0, "percent-type", "TYPE", option_percent_type, FIELD(style),
	  "local-period (the default), local-hits, global-period or global-hits" },
	{ 0 },
};

static const struct option output_options[] = {
	{ 0, "tui", NULL, option_flag, FIELD(is_tui),
	  "open the browser (the default on a terminal)" },
	{ 0, "stdio", NULL, option_flag, FIELD(is_stdio), "print text" },
	{ 0, "stdio2", NULL, option_flag, FIELD(is_stdio), NULL },
	{ 0, "json", NULL, option_flag, FIELD(is_json), "print JSON" },
	{ 0, "stdio-color", "WHEN", option_text, FIELD(colour), "always, never or auto",
	  VALUE_IF_NEXT },
	{ 'q', "quiet", NULL, option_flag, FIELD(is_quiet), "do not say what was left out" },
	{ 0 },
};

static const struct option_group groups[] = {
	{ "Annotation", options },
	{ NULL, annotation_options, FIELD(annotation) },
	{ "Output", output_options },
	READING_OPTION_GROUPS(FIELD(reading)),
	{ 0 },
};

static const struct command command = {
	.name = "annotate",
	.summary = "show the hot lines and instructions of a function",
	.usage = "[-i FILE] [OPTIONS] [FUNCTION]",
	.examples = "sear annotate\n"
		    "sear annotate --stdio -l parse_line\n"
		    "sear annotate --source-path src/main/java HashMap.get",
	.syntax.groups = groups,
	.syntax.refused =
		"-D --dump-raw-trace -m --modules -v --verbose --asm-raw --demangle-kernel "
		"--group --ignore-vmlinux --itrace --objdump --prefix --prefix-strip --gtk",
	.takes_words = true,
	.settings_size = sizeof(struct settings),
	.defaults = &(const struct settings){ .colour = "auto", .percent_limit = -1 },
	.run = run,
};
REGISTER_COMMAND(command);
