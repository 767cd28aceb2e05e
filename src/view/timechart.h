/* A timechart as an SVG, or as JSON. */
#pragma once

#include "analysis/timechart.h"
#include "base/output.h"

struct timechart_style {
	u64 width; /* pixels, of the time axis */
	u64 shortest_io; /* nanoseconds: a faster call is drawn this long */
	u64 highlight_length; /* runs of at least this many nanoseconds stand out, unless it is 0 */
	const char *highlight_name; /* and those of tasks with this name, unless it is NULL */
	size_t hidden_tasks;
};

void timechart_write_svg(struct output *out, const struct timechart *chart,
			 const struct schedule *schedule, const lane_list *lanes,
			 const struct timechart_style *style);
void timechart_write_json(struct output *out, const struct timechart *chart,
			  const struct schedule *schedule, const lane_list *lanes);
