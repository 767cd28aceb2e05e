/* Grouped samples as a table for each event, as `mem report` and `kvm report` show them. */
#pragma once

#include "analysis/sample_groups.h"
#include "base/output.h"

struct sample_sheet_style {
	const char *keys; /* NULL: they follow from what the event's samples hold */
	const char *separator;
	u64 most_rows;
	u64 operations; /* PERF_MEM_OP_ bits; 0 for every sample */
	bool has_physical_addresses, only_named, is_json;
};

MUST_USE struct error *sample_sheet_check(const struct sample_sheet_style *style);
void sample_sheets_write(struct output *out, const struct sample_groups *samples,
			 struct profile *profile, const struct sample_sheet_style *style);
