#include "base/text.h"
#include "cmd/report.h"

static bool has_stacks(const struct profile *profile)
{
	vector_each(totals, &profile->totals)
		if (totals->has_stacks)
			return true;
	return false;
}

/* With --call-graph lbr the branch records are a stack, and not a sample of branches. */
static bool has_branches(const struct profile *profile, bool or_call_stacks)
{
	vector_each(event, &profile->events)
		if (event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK &&
		    (or_call_stacks ||
		     !(event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)))
			return true;
	return false;
}

/* The defaults depend on the events, which are known only once the reading has begun. */
static struct error *choose_columns(struct report *report)
{
	if (report->has_columns)
		return NULL;
	report->has_columns = true;
	const struct report_settings *settings = report->settings;
	struct profile *profile = &report->profile;
	struct column_options options = settings->columns;
	options.by_branch = settings->branches == CHOICE_YES ||
			    (!settings->branches && has_branches(profile, false));
	options.children = settings->children != CHOICE_NO && has_stacks(profile) &&
			   !options.by_branch && !settings->is_hierarchy;
	TRY(columns_init(&report->columns, &options, profile));
	if (settings->branches == CHOICE_YES)
		report->columns.keys.needs |= NEEDS_BRANCH;
	if (report->columns.keys.needs & NEEDS_BRANCH && !has_branches(profile, true))
		return error_hint(error_new("the recording has no branch stacks"),
				  "record with -b, on a processor that keeps branch records");
	return NULL;
}

static struct error *take_samples(struct sink *sink, struct profile *profile,
				  const struct sample *samples, size_t count)
{
	struct report *report = CONTAINER_OF(sink, struct report, sink);
	TRY(choose_columns(report));
	return report->breakdown.sink.samples(&report->breakdown.sink, profile, samples, count);
}

static bool is_relative(const struct report_settings *settings)
{
	return text_equal(settings->percentage, "relative");
}

struct error *report_read(struct report *report, const struct report_settings *settings)
{
	*report = (struct report){
		.settings = settings,
		.sample_filters = settings->reading.filter,
		.sink = { .samples = take_samples,
			  .merges_stray_callers = true,
			  .ignores_addresses = !settings->browses,
			  .ignores_stacks = !settings->browses && settings->children == CHOICE_NO &&
					    settings->graph.shape == GRAPH_NONE },
	};
	profile_init(&report->profile);
	report->code.naming = &settings->reading.input.naming;
	report->profile.code = settings->browses ? &report->code : NULL;
	breakdown_init(&report->breakdown, &report->columns.keys);
	if (settings->time_slice)
		report->breakdown.time_slice = settings->time_slice;
	if (!is_relative(settings)) {
		struct filter_options *filters = &report->sample_filters;
		filters->dsos = filters->symbols = (text_vector){ 0 };
		filters->symbol_part = NULL;
		filters->only_named = false;
	}
	TRY(filter_init(&report->filter, &report->sample_filters, &report->sink));
	TRY(reading_run_filter(&settings->reading, &report->profile, &report->filter));
	if (settings->max_stack)
		tally_limit_depth(&report->breakdown.tally, &report->profile,
				  MIN(settings->max_stack, SIZE_MAX));
	return choose_columns(report);
}

void report_deinit(struct report *report)
{
	filter_deinit(&report->filter);
	breakdown_deinit(&report->breakdown);
	code_store_deinit(&report->code);
	profile_deinit(&report->profile);
}

static bool shows_children(const struct report *report)
{
	return columns_have(&report->columns.shown, MEASURE_CHILDREN);
}

void report_table(struct report *report, u32 event, bool graphs, struct table *table)
{
	const struct report_settings *settings = report->settings;
	const struct filter_options *filters = &settings->reading.filter;
	bool by_branch = report->columns.keys.needs & NEEDS_BRANCH;
	bool uses_stacks = report->profile.totals.items[event].has_stacks && !by_branch;
	struct table_options options = {
		.children = uses_stacks && shows_children(report),
		.graphs = uses_stacks && graphs && settings->graph.shape != GRAPH_NONE,
		.graphs_by_line = settings->graph.by_line,
		.min_graph_share = settings->graph.shape == GRAPH_FRACTAL ?
					   0 :
					   settings->graph.min_percent / 100,
		.only = filter_tests_code(filters) ? filters : NULL,
	};
	table_init(table, &report->profile, &report->breakdown, event, &options);
	struct amount hidden = *vector_at(&report->filter.hidden, event);
	if (!is_relative(settings))
		amount_add(&table->total,
			   by_branch ? *vector_at(&report->filter.hidden_branches, event) : hidden);
}

struct graph_style report_graph_style(const struct report *report)
{
	const struct report_settings *settings = report->settings;
	struct graph_style style = settings->graph;
	if (!style.order) {
		bool from_callers = settings->is_inverted || shows_children(report) ||
				    (settings->is_hierarchy && settings->children != CHOICE_NO);
		style.order = from_callers ? ORDER_CALLER : ORDER_CALLEE;
	}
	const struct sort_keys *keys = &report->columns.keys;
	style.omits_entry = keys->count && text_equal(keys->items[0].name, "symbol") &&
			    style.order == ORDER_CALLEE && !settings->columns.fields;
	return style;
}
