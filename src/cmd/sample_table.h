/* Samples on their way to the table that `mem report` and `kvm` print. */
#pragma once

#include "view/sample_sheet.h"

struct sample_table {
	struct profile profile;
	struct sample_groups samples;
};

/* It must not move, and needs sample_table_deinit() even if the style is refused. */
static inline MUST_USE struct error *sample_table_init(struct sample_table *table,
						       const struct sample_sheet_style *style,
						       const struct naming_options *naming)
{
	profile_init(&table->profile);
	sample_groups_init(&table->samples, naming);
	return sample_sheet_check(style);
}

static inline void sample_table_deinit(struct sample_table *table)
{
	sample_groups_deinit(&table->samples);
	profile_deinit(&table->profile);
}
