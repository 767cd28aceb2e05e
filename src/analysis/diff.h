/* Recordings compared entry by entry. The first is the baseline. */
#pragma once

#include "analysis/change.h"
#include "analysis/listing.h"

enum diff_method { DIFF_DELTA_ABSOLUTE, DIFF_DELTA, DIFF_RATIO, DIFF_WEIGHTED };

struct diff_options {
	enum diff_method method;
	u64 baseline_factor, other_factor; /* of DIFF_WEIGHTED */
	u64 order; /* the recording whose column orders the rows; 0 orders by the baseline's shares
		    */
	bool baseline_only;
};

struct diff {
	struct listing listing; /* in order */
	const struct diff_options *options;
	const struct sampling *samplings; /* by table */
	size_t tests;
};

/* The arguments outlive it. */
void diff_init(struct diff *diff, const struct table *tables, const struct sampling *samplings,
	       size_t count, const struct diff_options *options);
void diff_deinit(struct diff *diff);
struct change diff_change(const struct diff *diff, const struct listing_row *row, size_t table);
/* What the method computes. False for a ratio or weighted difference with one side missing. */
bool diff_value(const struct diff *diff, const struct listing_row *row, size_t table,
		double *value);
