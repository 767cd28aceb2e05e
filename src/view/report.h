/* A sorted listing in the shape of `perf report --stdio`, or as JSON. */
#pragma once

#include "analysis/listing.h"
#include "view/graph_text.h"

struct report_style {
	const struct columns *columns;
	struct graph_style graph; /* with its order chosen */
	const char *separator; /* NULL for aligned columns */
	bool has_colour, in_nanoseconds;
	bool is_quiet; /* rows alone */
};

void report_write(struct output *out, const struct listing *listing,
		  const struct report_style *style);
/* One object, for a listing of one table. */
void report_write_json(struct output *out, const struct listing *listing,
		       const struct report_style *style);
