#include "analysis/diff.h"

#include <math.h>

/* An entry with fewer samples in all can never be a finding, so it is not counted as a test. */
#define MIN_TESTED_SAMPLES 6

static u64 weight_in(const struct listing_row *row, size_t table)
{
	return entry_measure(row->entries[table], MEASURE_SELF);
}

static double share_in(const struct diff *diff, const struct listing_row *row, size_t table)
{
	return percent_of(weight_in(row, table), diff->listing.tables[table].total.weight);
}

struct change diff_change(const struct diff *diff, const struct listing_row *row, size_t table)
{
	return change_test(diff->samplings[0], weight_in(row, 0), diff->samplings[table],
			   weight_in(row, table), diff->tests);
}

bool diff_value(const struct diff *diff, const struct listing_row *row, size_t table, double *value)
{
	const struct diff_options *options = diff->options;
	double old = (double)weight_in(row, 0), new = (double)weight_in(row, table);
	if (options->method == DIFF_DELTA || options->method == DIFF_DELTA_ABSOLUTE) {
		*value = share_in(diff, row, table) - share_in(diff, row, 0);
		return row->entries[0] || row->entries[table];
	}
	*value = 0;
	if (!weight_in(row, 0) || !row->entries[table])
		return false;
	*value = options->method == DIFF_RATIO ?
			 new / old :
			 new *(double)options->other_factor - old *(double)options->baseline_factor;
	return true;
}

static double rank(const struct diff *diff, const struct listing_row *row)
{
	double value;
	if (!diff->options->order || !diff_value(diff, row, diff->options->order, &value))
		return -INFINITY;
	return diff->options->method == DIFF_DELTA_ABSOLUTE ? fabs(value) : value;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct listing_row *a = left, *b = right;
	const struct diff *diff = context;
	double rank_a = rank(diff, a), rank_b = rank(diff, b);
	int order = COMPARE(rank_b, rank_a);
	for (size_t table = 0; !order && table < diff->listing.table_count; table++)
		order = COMPARE(weight_in(b, table), weight_in(a, table));
	return order ? order : listing_compare_cells(&diff->listing, a->cells, b->cells);
}

void diff_init(struct diff *diff, const struct table *tables, const struct sampling *samplings,
	       size_t count, const struct diff_options *options)
{
	*diff = (struct diff){ .options = options, .samplings = samplings };
	struct listing *listing = &diff->listing;
	listing_init(listing, tables, count);
	size_t kept = 0;
	vector_each(row, &listing->rows) {
		const struct entry *baseline = row->entries[0];
		if (!baseline && options->baseline_only)
			continue;
		for (size_t table = 1; table < count; table++) {
			const struct entry *other = row->entries[table];
			diff->tests += (baseline ? baseline->self.samples : 0) +
					       (other ? other->self.samples : 0) >=
				       MIN_TESTED_SAMPLES;
		}
		listing->rows.items[kept++] = *row;
	}
	listing->rows.count = kept;
	if (kept > 1)
		qsort_r(listing->rows.items, kept, sizeof(struct listing_row), compare_rows, diff);
}

void diff_deinit(struct diff *diff)
{
	listing_deinit(&diff->listing);
}
