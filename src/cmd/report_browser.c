#include "base/text.h"
#include "cmd/browsing.h"
#include "cmd/report.h"

struct error *report_browse(struct report *report)
{
	const struct report_settings *settings = report->settings;
	const struct filter_options *filters = &settings->reading.filter;
	CLEANUP(scene_deinit)
	struct scene scene = {
		.profile = &report->profile,
		.breakdown = &report->breakdown,
		.only = filter_tests_code(filters) ? filters : NULL,
		.filter = text_equal(settings->percentage, "relative") ? NULL : &report->filter,
		.wants_graphs = true,
		.graphs_by_line = settings->graph.by_line,
		.options = settings->columns,
		.percent_limit = settings->percent_limit,
	};
	scene.options.children = columns_have(&report->columns.shown, MEASURE_CHILDREN);
	scene.options.by_branch = report->columns.keys.needs & NEEDS_BRANCH;
	while (!tally_total(&report->breakdown.tally, scene.event).samples)
		scene.event++;
	CLEANUP(browser_deinit) struct browser browser;
	browser_init(&browser, &scene, NULL, &settings->annotation);
	browser.outline.shows_callees = report_graph_style(report).order == ORDER_CALLER;
	if (settings->graph.has_threshold)
		browser.outline.min_percent = settings->graph.min_percent;
	TRY(browser_rebuild(&browser));
	return browsing_run(&browser);
}
