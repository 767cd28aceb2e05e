/* A comparison in the shape of `perf diff`, with a column of findings, or as JSON. */
#pragma once

#include "analysis/diff.h"
#include "base/output.h"

struct diff_style {
	char *const *paths; /* by table */
	const char *separator; /* NULL for aligned columns */
	bool shows_periods, shows_formula, has_colour, is_quiet;
};

void diff_write(struct output *out, const struct diff *diff, const struct diff_style *style);
/* One object. */
void diff_write_json(struct output *out, const struct diff *diff, const struct diff_style *style);
