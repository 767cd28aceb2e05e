/* Counts as text, separated values or JSON lines, column for column as perf 6.1 has them. */
#pragma once

#include <sys/resource.h>

#include "base/output.h"
#include "count/lines.h"

struct layout {
	struct output *output;
	const char *separator; /* -x, or NULL */
	bool is_json;
	const char *thousands; /* between groups of digits; "" for nothing */
	bool shows_deviation;
	bool shows_each_run;
	bool hides_zeros;
	bool follows_intervals; /* the totals' lines are marked "summary" */
	metric_list metrics;
};

/* `time` is the end of the interval, since counting began. */
void layout_write_interval(const struct layout *layout, const struct ledger *ledger, u64 time,
			   u64 length, bool with_heading);
/* `usage` may be NULL. */
void layout_write_totals(const struct layout *layout, const struct ledger *ledger,
			 const char *title, const struct rusage *usage);
