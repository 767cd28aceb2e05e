#include "view/vm_exit_report.h"

#include "view/sheet.h"

static const struct sheet_column columns[] = {
	{ "name", "Event", SHEET_TEXT },
	{ "samples", "Samples", SHEET_COUNT, "sample" },
	{ "sample_percent", "Samples%", SHEET_PERCENT },
	{ "time_percent", "Time%", SHEET_PERCENT },
	{ "total", "Total time", SHEET_DURATION },
	{ "min", "Min time", SHEET_DURATION },
	{ "max", "Max time", SHEET_DURATION },
	{ "avg", "Avg time", SHEET_DURATION, "time" },
	{ "stddev", "+-", SHEET_PERCENT },
	{ 0 },
};

struct error *vm_exit_report_check(const char *key)
{
	CLEANUP(sheet_deinit) struct sheet sheet = { columns };
	return key ? sheet_find_columns(&sheet, "--key", key, &sheet.order) : NULL;
}

void vm_exit_report_write(struct output *out, const struct vm_exits *exits,
			  const struct profile *profile, const char *key, bool is_json)
{
	CLEANUP(sheet_deinit) struct sheet sheet = { columns };
	error_destroy(sheet_find_columns(&sheet, "--key", key ? key : "samples", &sheet.order));
	struct spread all = { 0 };
	vector_each(group, &exits->totals.groups)
		spread_merge(&all, &group->spread);
	vector_each(group, &exits->totals.groups) {
		const struct spread *spread = &group->spread;
		sheet_add_text(&sheet, profile_text(profile, group->key[0]));
		sheet_add_number(&sheet, spread->count);
		sheet_add_share(&sheet, spread->count, all.count);
		sheet_add_share(&sheet, spread->total, all.total);
		sheet_add_number(&sheet, spread->total);
		sheet_add_number(&sheet, spread->least);
		sheet_add_number(&sheet, spread->most);
		sheet_add_number(&sheet, spread_mean(spread));
		sheet_add_percent(&sheet, spread_error_percent(spread));
	}
	if (is_json) {
		output_format(out, "{\"lost\": %" PRIu64 ", \"entries\": ", profile->lost);
		sheet_write_json(&sheet, out);
		output_text(out, "}\n");
		return;
	}
	sheet_write(&sheet, out);
	output_format(out, "\nTotal Samples:%" PRIu64 ", Total events handled time:%.2fus.\n",
		      all.count, (double)all.total / NS_PER_US);
	if (profile->lost)
		output_format(out, "Lost events: %" PRIu64 "\n", profile->lost);
}
