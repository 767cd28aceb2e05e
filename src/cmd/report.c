#include "cmd/report.h"

#include "base/escape.h"
#include "base/text.h"
#include "cmd/browsing.h"
#include "cmd/console.h"
#include "view/header_text.h"
#include "view/report.h"

static bool has_samples(const struct report *report, u32 event)
{
	return tally_total(&report->breakdown.tally, event).samples;
}

/* The events from `*next` on that share a table. Those that were filtered out are skipped. */
static void take_group(const struct report *report, size_t *next, u32_vector *group)
{
	const event_list *events = &report->profile.events;
	enum choice choice = report->settings->is_json ? CHOICE_NO : report->settings->groups;
	bool has_groups = false;
	vector_each(event, events)
		has_groups |= event->is_group_member;
	group->count = 0;
	do {
		if (has_samples(report, *next))
			vector_push(group, *next);
	} while (++*next < events->count && choice != CHOICE_NO &&
		 (has_groups ? events->items[*next].is_group_member : choice == CHOICE_YES));
}

static size_t write_group(struct output *out, struct report *report, const u32_vector *events,
			  const struct report_style *style)
{
	const struct report_settings *settings = report->settings;
	AUTO_FREE struct table *tables = NEW_ARRAY(struct table, events->count);
	for (size_t i = 0; i < events->count; i++)
		report_table(report, events->items[i],
			     !i && (!settings->is_json || settings->graph.is_chosen), &tables[i]);
	CLEANUP(listing_deinit) struct listing listing;
	listing_init(&listing, tables, events->count);
	size_t row_count = listing.rows.count;
	if (settings->is_hierarchy)
		listing_nest(&listing, &report->columns.order);
	listing_drop_below(&listing, settings->percent_limit);
	if (!settings->is_hierarchy)
		listing_sort(&listing, &report->columns.order);
	(settings->is_json ? report_write_json : report_write)(out, &listing, style);
	for (size_t i = 0; i < events->count; i++)
		table_deinit(&tables[i]);
	return row_count;
}

/* A column that a filter has left with one value moves to the heading. */
static void hide_key(struct output *out, struct report *report, const char *key,
		     const text_vector *values)
{
	if (values->count != 1 || report->settings->columns.fields ||
	    report->settings->is_hierarchy || !columns_hide_key(&report->columns, key) ||
	    report->settings->is_quiet)
		return;
	output_format(out, "# %s: ", key);
	output_printable(out, values->items[0]);
	output_char(out, '\n');
}

static void write_heading(struct output *out, struct report *report)
{
	const struct report_settings *settings = report->settings;
	if (settings->is_json) {
		output_format(out, "{\"lost\": %" PRIu64 ", \"events\": [", report->profile.lost);
		return;
	}
	if (settings->shows_header)
		header_write(out, &report->profile, true);
	hide_key(out, report, "comm", &settings->reading.filter.comms);
	hide_key(out, report, "dso", &settings->reading.filter.dsos);
	if (!settings->is_quiet)
		output_format(out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n",
			      report->profile.lost);
}

static void write_report(struct output *out, struct report *report, bool has_colour)
{
	const struct report_settings *settings = report->settings;
	write_heading(out, report);
	struct report_style style = {
		.columns = &report->columns,
		.graph = report_graph_style(report),
		.separator = settings->separator,
		.has_colour = has_colour && !settings->separator,
		.in_nanoseconds = settings->in_nanoseconds,
		.is_quiet = settings->is_quiet,
	};
	AUTO_VECTOR u32_vector group = { 0 };
	size_t tables = 0, rows = 0;
	for (size_t next = 0; next < report->profile.events.count;) {
		take_group(report, &next, &group);
		if (!group.count)
			continue;
		output_text(out, tables++ && settings->is_json ? ",\n" : "");
		rows += write_group(out, report, &group, &style);
	}
	output_text(out, settings->is_json ? "]}\n" : "");
	if (tables && !rows && !settings->is_quiet)
		console_say("no entry passes the filters");
}

struct error *report_check_settings(const struct report_settings *settings)
{
	if (!text_equal(settings->percentage, "absolute") &&
	    !text_equal(settings->percentage, "relative"))
		return error_usage("--percentage is 'relative' or 'absolute'");
	if (!text_equal(settings->colour, "auto") && !text_equal(settings->colour, "never") &&
	    !text_equal(settings->colour, "always") && *settings->colour)
		return error_usage("--stdio-color is 'always', 'never' or 'auto'");
	if (settings->separator && (!*settings->separator || text_equal(settings->separator, ".")))
		return error_usage("the separator cannot be empty or '.'");
	if (settings->is_hierarchy && settings->columns.fields)
		return error_usage("--hierarchy and --fields do not go together");
	return NULL;
}

static bool asks_for_text(const struct report_settings *settings)
{
	return settings->is_stdio || settings->is_json || settings->separator ||
	       settings->is_quiet || settings->shows_header || settings->is_hierarchy ||
	       settings->groups == CHOICE_YES;
}

static struct error *run_report(struct invocation *call)
{
	struct report_settings *settings = call->settings;
	settings->colour = settings->colour ? settings->colour : "never";
	TRY(report_check_settings(settings));
	if (settings->percent_limit > 0 && !settings->graph.has_threshold)
		settings->graph.min_percent = settings->percent_limit;
	if (call->word_count > 1)
		return error_usage("unexpected argument '%s'", call->words[1]);
	if (call->word_count) {
		TRY(input_refuse_as_word(call->words[0]));
		settings->reading.filter.symbol_part = call->words[0];
	}
	bool has_colour = text_equal(settings->colour, "auto") ?
				  console_has_colour(call->out->fd) :
				  !text_equal(settings->colour, "never");
	if (inspect_is_wanted(&settings->inspect)) {
		console_start_pager(call->out);
		return inspect_run(&settings->inspect, &settings->reading, call->out);
	}
	TRY(browsing_choose(settings->is_tui, asks_for_text(settings), &settings->browses));
	CLEANUP(report_deinit) struct report report;
	TRY(report_read(&report, settings));
	if (!settings->is_quiet)
		reading_print_gaps(&report.profile);
	if (settings->browses && report.breakdown.tally.rows.count)
		return report_browse(&report);
	console_start_pager(call->out);
	write_report(call->out, &report, has_colour);
	return NULL;
}

static struct error *option_choice(void *field, const char *text, bool negated)
{
	*(enum choice *)field = negated ? CHOICE_NO : CHOICE_YES;
	return NULL;
}

static struct error *option_graph(void *field, const char *text, bool negated)
{
	return graph_style_parse(field, negated ? "none" : text ? text : "");
}

#define FIELD(name) offsetof(struct report_settings, name)

static const struct option table_options[] = {
	{ 's', "sort", "KEYS", option_text, FIELD(columns.sort),
	  "break down by these: comm, pid, tgid, container, dso, symbol, srcline, srcfile, cpu, "
	  "time, trace, a tracepoint's field (default comm,dso,symbol)" },
	{ 'F', "fields", "KEYS", option_text, FIELD(columns.fields),
	  "the columns: sort keys, overhead, overhead_children, overhead_sys, overhead_us, sample, "
	  "period" },
	{ 0, "children", NULL, option_choice, FIELD(children),
	  "add what each function called to its total (the default; undo with --no-children)" },
	{ 'n', "show-nr-samples", NULL, option_flag, FIELD(columns.samples),
	  "a column of samples" },
	{ 0, "show-total-period", NULL, option_flag, FIELD(columns.period), "a column of periods" },
	{ 0, "show-cpu-utilization", NULL, option_flag, FIELD(columns.cpu_modes),
	  "columns for kernel and user mode" },
	{ 0, "percent-limit", "PERCENT", option_real, FIELD(percent_limit),
	  "leave out entries below this" },
	{ 0, "percentage", "KIND", option_text, FIELD(percentage),
	  "100% is every sample (absolute, the default) or those that pass the filters (relative)" },
	{ 0, "hierarchy", NULL, option_flag, FIELD(is_hierarchy),
	  "nest each key under the one before" },
	{ 0, "group", NULL, option_choice, FIELD(groups),
	  "events side by side (the default for a recorded group; undo with --no-group)" },
	{ 'b', "branch-stack", NULL, option_choice, FIELD(branches),
	  "count branch records instead of samples (the default where there are any)" },
	{ 0, "time-quantum", "TIME", option_milliseconds, FIELD(time_slice),
	  "the slices of the key 'time' (default 100ms)" },
	{ 0, "symbol-filter", "TEXT", option_text, FIELD(reading.filter.symbol_part),
	  "only functions whose names hold this text" },
	{ 'U', "hide-unresolved", NULL, option_flag, FIELD(reading.filter.only_named),
	  "only functions that have a name" },
	{ 0 },
};

static const struct option graph_options[] = {
	{ 'g', "call-graph", "STYLE", option_graph, FIELD(graph),
	  "graph|fractal|flat|folded|none, THRESHOLD[,LIMIT], caller|callee, function|srcline, "
	  "percent|period|count (default graph,0.5)",
	  VALUE_IF_NEXT },
	{ 'G', "inverted", NULL, option_flag, FIELD(is_inverted), "the same as -g caller" },
	{ 0, "max-stack", "N", option_unsigned, FIELD(max_stack), "only the N innermost frames" },
	{ 0 },
};

static const struct option output_options[] = {
	{ 0, "tui", NULL, option_flag, FIELD(is_tui),
	  "open the browser (the default on a terminal)" },
	{ 0, "stdio", NULL, option_flag, FIELD(is_stdio), "print text" },
	{ 0, "json", NULL, option_flag, FIELD(is_json),
	  "print JSON, with call graphs if -g is given" },
	{ 't', "field-separator", "TEXT", option_text, FIELD(separator),
	  "put this between columns instead of aligning them" },
	{ 0, "stdio-color", "WHEN", option_text, FIELD(colour), "always, never or auto",
	  VALUE_IF_NEXT },
	{ 0, "full-source-path", NULL, option_flag, FIELD(columns.full_source_path),
	  "source files with their folders" },
	{ 0, "ns", NULL, option_flag, FIELD(in_nanoseconds), "times with nine decimals" },
	{ 'q', "quiet", NULL, option_flag, FIELD(is_quiet),
	  "rows alone, with no headings or notes" },
	{ 0, "header", NULL, option_flag, FIELD(shows_header),
	  "begin with where and how it was recorded" },
	{ 0 },
};

static const struct option_group groups[] = {
	{ "Table", table_options },
	{ "Call graphs", graph_options },
	{ "Output", output_options },
	{ NULL, annotation_options, FIELD(annotation) },
	{ NULL, inspect_options, FIELD(inspect) },
	READING_OPTION_GROUPS(FIELD(reading)),
	{ 0 },
};

static const struct report_settings defaults = {
	.graph = DEFAULT_GRAPH_STYLE,
	.percentage = "absolute",
	.colour = "auto",
};

static const struct command command = {
	.name = "report",
	.summary = "show where the time went",
	.usage = "[-i FILE] [OPTIONS] [PART_OF_A_NAME]",
	.examples = "sear report\n"
		    "sear report --no-children -g none --percent-limit 1\n"
		    "sear report --sort dso,srcline --comms nginx -i perf.data",
	.syntax.groups = groups,
	.syntax.refused =
		"-I --show-info -m --modules -p --parent -T --threads -v "
		"--verbose -w --column-widths -x --exclude-other --asm-raw --branch-history "
		"--demangle-kernel --disable-order --group-sort-idx --ignore-callees --ignore-vmlinux "
		"--itrace --mem-mode --mmaps --objdump --percent-type --prefix --prefix-strip --pretty "
		"--raw-trace --samples --show-on-off-events --show-ref-call-graph --skip-empty "
		"--socket-filter --source --stitch-lbr --switch-off --switch-on --tasks --total-cycles "
		"--gtk",
	.takes_words = true,
	.settings_size = sizeof(struct report_settings),
	.defaults = &defaults,
	.run = run_report,
};
REGISTER_COMMAND(command);
