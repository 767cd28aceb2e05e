#include "view/diff.h"

#include <unistd.h>

#include "analysis/builds.h"
#include "base/text.h"
#include "cmd/console.h"
#include "cmd/report.h"
#include "view/cell_text.h"

struct settings {
	struct report_settings report;
	struct diff_options diff;
	struct diff_style style;
	double fail_above; /* negative: never */
};

struct recording {
	struct report_settings settings;
	struct report report;
};

struct comparison {
	const struct settings *settings;
	text_vector paths; /* not owned */
	struct recording *recordings;
	size_t read_count;
	size_t tables_written;
	struct output failures; /* a line for each finding above --fail-above */
};

static void comparison_deinit(struct comparison *all)
{
	for (size_t i = 0; i < all->read_count; i++)
		report_deinit(&all->recordings[i].report);
	free(all->recordings);
	vector_deinit(&all->paths);
	output_deinit(&all->failures);
}

static struct error *choose_paths(struct comparison *all, const struct invocation *call)
{
	text_vector given = all->settings->report.reading.input.paths;
	bool is_perfs = access("profile.sear", F_OK) != 0 && access("perf.data", F_OK) == 0;
	if (given.count + call->word_count == 0)
		vector_push(&all->paths, is_perfs ? "perf.data.old" : "profile.sear.old");
	vector_each(path, &given)
		vector_push(&all->paths, *path);
	for (size_t i = 0; i < call->word_count; i++)
		vector_push(&all->paths, call->words[i]);
	if (all->paths.count == 1)
		vector_push(&all->paths, is_perfs ? "perf.data" : "profile.sear");
	if (all->settings->diff.order >= all->paths.count)
		return error_usage("--order: the recordings are numbered 0 to %zu",
				   all->paths.count - 1);
	return NULL;
}

static bool has_samples(const struct report *report, size_t event)
{
	return tally_total(&report->breakdown.tally, event).samples;
}

static struct error *read_all(struct comparison *all)
{
	all->recordings = NEW_ARRAY(struct recording, all->paths.count);
	for (size_t i = 0; i < all->paths.count; i++) {
		struct recording *recording = &all->recordings[all->read_count++];
		recording->settings = all->settings->report;
		recording->settings.reading.input.paths = (text_vector){ &all->paths.items[i], 1 };
		TRY(report_read(&recording->report, &recording->settings));
		if (!recording->report.breakdown.tally.rows.count)
			return error_new("%s has no samples to compare", all->paths.items[i]);
		if (i)
			builds_align(&all->recordings->report.profile, &recording->report.profile);
	}
	return NULL;
}

/* "cycles:u" and "cycles:ppp" are one event, but the modifiers decide between two in one file. */
static size_t length_without_modifiers(const char *name)
{
	const char *colon = strrchr(name, ':');
	return colon && !colon[1 + strspn(colon + 1, "ukhpPGHSDIWe")] ? (size_t)(colon - name) :
									strlen(name);
}

static bool find_event(const struct report *report, const char *name, u32 *found)
{
	size_t length = length_without_modifiers(name);
	bool is_found = false;
	for (size_t i = 0; i < report->profile.events.count; i++) {
		const char *other = report->profile.events.items[i].name;
		bool is_alike = length_without_modifiers(other) == length &&
				strncmp(name, other, length) == 0;
		if (has_samples(report, i) &&
		    (text_equal(name, other) || (is_alike && !is_found))) {
			*found = i;
			is_found = true;
		}
	}
	return is_found;
}

static void note_failures(struct comparison *all, const struct diff *diff)
{
	const struct listing *listing = &diff->listing;
	for (size_t table = 1; all->settings->fail_above >= 0 && table < listing->table_count;
	     table++) {
		vector_each(row, &listing->rows) {
			struct change change = diff_change(diff, row, table);
			if (!change.finding || change.delta <= all->settings->fail_above)
				continue;
			output_format(&all->failures, "%+.2f%%", change.delta);
			for (size_t key = 0; key < listing->keys->count; key++) {
				output_text(&all->failures, "  ");
				cell_write(&all->failures, listing->keys->items[key].shape,
					   &row->cells[key], false);
			}
			output_char(&all->failures, '\n');
		}
	}
}

static void compare_events(struct comparison *all, const u32 *events, struct output *out)
{
	const struct settings *settings = all->settings;
	size_t count = all->paths.count;
	AUTO_FREE struct table *tables = NEW_ARRAY(struct table, count);
	AUTO_FREE struct sampling *samplings = NEW_ARRAY(struct sampling, count);
	for (size_t i = 0; i < count; i++) {
		struct report *report = &all->recordings[i].report;
		report_table(report, events[i], false, &tables[i]);
		samplings[i] = sampling_of(&report->breakdown.tally, events[i], tables[i].total);
	}
	CLEANUP(diff_deinit) struct diff diff;
	diff_init(&diff, tables, samplings, count, &settings->diff);
	struct diff_style style = settings->style;
	style.paths = all->paths.items;
	if (all->tables_written++)
		output_text(out, settings->report.is_json ? ",\n" : "\n");
	(settings->report.is_json ? diff_write_json : diff_write)(out, &diff, &style);
	note_failures(all, &diff);
	for (size_t i = 0; i < count; i++)
		table_deinit(&tables[i]);
}

static void compare_all(struct comparison *all, struct output *out)
{
	AUTO_FREE u32 *events = NEW_ARRAY(u32, all->paths.count);
	const struct report *baseline = &all->recordings->report;
	for (size_t event = 0; event < baseline->profile.events.count; event++) {
		const char *name = baseline->profile.events.items[event].name;
		bool is_shared = has_samples(baseline, event);
		events[0] = event;
		for (size_t i = 1; i < all->paths.count; i++)
			is_shared &= find_event(&all->recordings[i].report, name, &events[i]);
		if (is_shared)
			compare_events(all, events, out);
	}
	if (all->tables_written)
		return;
	console_say("the recordings share no event; comparing the first of each");
	for (size_t i = 0; i < all->paths.count; i++)
		for (events[i] = 0; !has_samples(&all->recordings[i].report, events[i]);)
			events[i]++;
	compare_events(all, events, out);
}

static struct error *run_diff(struct invocation *call)
{
	struct settings *settings = call->settings;
	settings->report.separator = settings->style.separator;
	TRY(report_check_settings(&settings->report));
	const char *sort = settings->report.columns.sort;
	AUTO_FREE char *keys =
		text_format("%s%s", *sort == '+' ? "dso,symbol," : "", sort + (*sort == '+'));
	settings->report.columns.sort = keys;
	CLEANUP(comparison_deinit)
	struct comparison all = { settings, .failures = OUTPUT_IN_MEMORY };
	TRY(choose_paths(&all, call));
	TRY(read_all(&all));
	settings->style.has_colour =
		console_has_colour(call->out->fd) && !settings->style.separator;
	console_start_pager(call->out);
	output_text(call->out, settings->report.is_json ? "{\"events\": [" : "");
	compare_all(&all, call->out);
	output_text(call->out, settings->report.is_json ? "]}\n" : "");
	if (!all.failures.size)
		return NULL;
	return error_hint(
		error_new("these grew by more than %g%% of the profile:", settings->fail_above),
		"%s", output_contents(&all.failures));
}

static struct error *option_method(void *field, const char *text, bool negated)
{
	static const char *const names[] = { "delta-abs", "delta", "ratio" };
	struct diff_options *options = field;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		options->method = i;
		if (text_equal(text, names[i]))
			return NULL;
	}
	options->method = DIFF_WEIGHTED;
	CLEANUP(text_vector_deinit) text_vector factors = { 0 };
	if (text_starts_with(text, "wdiff:"))
		text_split(text + strlen("wdiff:"), ',', &factors);
	if (factors.count == 2 && parse_unsigned(factors.items[0], &options->baseline_factor) &&
	    parse_unsigned(factors.items[1], &options->other_factor))
		return NULL;
	return error_usage("'%s' is not delta, delta-abs, ratio or wdiff:W1,W2", text);
}

#define FIELD(name) offsetof(struct settings, name)

static const struct option options[] = {
	{ 'c', "compute", "METHOD", option_method, FIELD(diff),
	  "delta-abs (the default), delta, ratio, or wdiff:W1,W2" },
	{ 0, "fail-above", "PERCENT", option_real, FIELD(fail_above),
	  "exit with status 1 if a finding grew by more than this share of the profile" },
	{ 's', "sort", "KEYS", option_text, FIELD(report.columns.sort),
	  "compare by these of report's keys (default dso,symbol)" },
	{ 'o', "order", "N", option_unsigned, FIELD(diff.order),
	  "order the rows by recording N's column (default 1; 0 is the baseline)" },
	{ 'b', "baseline-only", NULL, option_flag, FIELD(diff.baseline_only),
	  "only entries that the baseline has" },
	{ 'p', "period", NULL, option_flag, FIELD(style.shows_periods), "columns of periods" },
	{ 'F', "formula", NULL, option_flag, FIELD(style.shows_formula),
	  "a column with each computation" },
	{ 0, "percentage", "KIND", option_text, FIELD(report.percentage),
	  "100% is every sample (absolute, the default) or those that pass the filters (relative)" },
	{ 't', "field-separator", "TEXT", option_text, FIELD(style.separator),
	  "put this between columns instead of aligning them" },
	{ 0, "json", NULL, option_flag, FIELD(report.is_json), "print JSON" },
	{ 'q', "quiet", NULL, option_flag, FIELD(style.is_quiet), "rows alone, with no headings" },
	{ 'C', NULL, "NAMES", option_words, FIELD(report.reading.filter.comms),
	  "the same as --comms" },
	{ 0 },
};

static const struct option_group groups[] = {
	{ "Options", options },
	READING_OPTION_GROUPS_WITHOUT(FIELD(report.reading), "cC"),
	{ 0 },
};

static const struct settings defaults = {
	.report = { .columns.sort = "dso,symbol",
		    .children = CHOICE_NO,
		    .branches = CHOICE_NO,
		    .percentage = "absolute",
		    .colour = "auto" },
	.diff.order = 1,
	.fail_above = -1,
};

static const struct command command = {
	.name = "diff",
	.summary = "compare recordings, and tell real changes from sampling noise",
	.usage = "[OPTIONS] [BEFORE [AFTER...]]",
	.description = "With no files, it compares profile.sear.old with profile.sear.",
	.examples = "sear diff\n"
		    "sear diff -c ratio before.sear after.sear\n"
		    "sear diff --fail-above 2 main.sear branch.sear",
	.syntax.groups = groups,
	.syntax.refused = "-D --dump-raw-trace -m --modules -v --verbose --cycles-hist --stream",
	.takes_words = true,
	.settings_size = sizeof(struct settings),
	.defaults = &defaults,
	.run = run_diff,
};
REGISTER_COMMAND(command);
