#include "view/sample_sheet.h"

#include "analysis/callers.h"
#include "analysis/data_source.h"
#include "base/escape.h"
#include "base/text.h"
#include "view/sheet.h"

#define CACHE_LINE 64
#define SMALLEST_PAGE 4096

enum column {
	OVERHEAD,
	SAMPLES,
	LATENCY,
	FIRST_KEY,
	TYPE = FIRST_KEY + ACCESS_TYPE,
	LEVEL = FIRST_KEY + ACCESS_LEVEL,
	SNOOP = FIRST_KEY + ACCESS_SNOOP,
	TLB = FIRST_KEY + ACCESS_TLB,
	LOCKED = FIRST_KEY + ACCESS_LOCK,
	COMM,
	PID,
	TID,
	SYMBOL,
	DSO,
	SOURCE_LINE,
	VARIABLE,
	OBJECT,
	ADDRESS,
	LINE,
	PAGE,
	PHYSICAL,
	COLUMN_COUNT,
};

static const struct sheet_column columns[COLUMN_COUNT + 1] = {
	[OVERHEAD] = { "overhead", "Overhead", SHEET_PERCENT },
	[SAMPLES] = { "samples", "Samples", SHEET_COUNT, "sample" },
	[LATENCY] = { "latency", "Latency", SHEET_COUNT, "local_weight" },
	[TYPE] = { "type", "Type", SHEET_TEXT },
	[LEVEL] = { "mem", "Memory access", SHEET_TEXT },
	[SNOOP] = { "snoop", "Snoop", SHEET_TEXT },
	[TLB] = { "tlb", "TLB access", SHEET_TEXT },
	[LOCKED] = { "locked", "Locked", SHEET_TEXT },
	[COMM] = { "comm", "Command", SHEET_TEXT },
	[PID] = { "pid", "Pid", SHEET_COUNT },
	[TID] = { "tid", "Tid", SHEET_COUNT },
	[SYMBOL] = { "symbol", "Symbol", SHEET_TEXT, "sym" },
	[DSO] = { "dso", "Shared Object", SHEET_TEXT },
	[SOURCE_LINE] = { "srcline", "Source Line", SHEET_TEXT },
	[VARIABLE] = { "symbol_daddr", "Data Symbol", SHEET_TEXT },
	[OBJECT] = { "dso_daddr", "Data Object", SHEET_TEXT },
	[ADDRESS] = { "daddr", "Data Address", SHEET_ADDRESS },
	[LINE] = { "dcacheline", "Cache Line", SHEET_ADDRESS },
	[PAGE] = { "page", "Page", SHEET_ADDRESS },
	[PHYSICAL] = { "phys_daddr", "Physical Address", SHEET_ADDRESS },
};

struct error *sample_sheet_check(const struct sample_sheet_style *style)
{
	CLEANUP(sheet_deinit) struct sheet sheet = { columns };
	if (style->separator && (!*style->separator || text_equal(style->separator, ".")))
		return error_usage("the separator cannot be empty or '.'");
	return style->keys ? sheet_find_columns(&sheet, "--sort", style->keys, &sheet.shown) : NULL;
}

static u32 made_text(struct profile *profile, enum column column, const u64 *key)
{
	AUTO_OUTPUT struct output text = OUTPUT_IN_MEMORY;
	const struct location *location =
		frame_locations(profile, &profile->frames.items[key[SAMPLED_FRAME]]);
	if (column != SOURCE_LINE)
		data_source_write(&text, (enum access_aspect)(column - FIRST_KEY),
				  key[SAMPLED_SOURCE]);
	else if (location->line)
		output_format(&text, "%s:%u", path_base(profile_text(profile, location->file)),
			      location->line);
	return string_pool_add(&profile->strings, output_contents(&text));
}

static const struct function *sampled_function(const struct profile *profile, const u64 *key)
{
	const struct frame *frame = &profile->frames.items[key[SAMPLED_FRAME]];
	return &profile->functions.items[frame_function(profile, frame)];
}

/* A number, or a string of the profile. */
static u64 cell_of(struct profile *profile, enum column column, const u64 *key)
{
	const struct thread *thread = &profile->threads.items[key[SAMPLED_THREAD]];
	const struct function *function = sampled_function(profile, key);
	switch (column) {
	case COMM:
		return thread->name;
	case PID:
		return (u32)thread->pid;
	case TID:
		return (u32)thread->tid;
	case SYMBOL:
		return function->kind == CODE_GUEST && !function->is_named ?
			       frame_site(profile, key[SAMPLED_FRAME]) :
			       function->name;
	case DSO:
		return function->kind == CODE_GUEST && !function->image ?
			       string_pool_add(&profile->strings, "[guest]") :
			       profile->images.items[function->image].name;
	case VARIABLE:
		return key[SAMPLED_VARIABLE];
	case OBJECT:
		return key[SAMPLED_OBJECT];
	case ADDRESS:
		return key[SAMPLED_ADDRESS];
	case LINE:
		return key[SAMPLED_ADDRESS] / CACHE_LINE * CACHE_LINE;
	case PAGE:
		return key[SAMPLED_ADDRESS] / SMALLEST_PAGE * SMALLEST_PAGE;
	case PHYSICAL:
		return key[SAMPLED_PHYSICAL_ADDRESS];
	default:
		return made_text(profile, column, key);
	}
}

static const char *default_keys(const struct event *event, bool keeps_each)
{
	bool has_levels = event->attr.sample_type & PERF_SAMPLE_DATA_SRC &&
			  event->attr.type != PERF_TYPE_SOFTWARE;
	if (keeps_each)
		return has_levels ? "pid,tid,daddr,type,mem,symbol,dso" :
				    "pid,tid,daddr,symbol,dso";
	return has_levels ? "mem,symbol,dso,symbol_daddr,dso_daddr,snoop,tlb,locked" :
			    "symbol,dso,symbol_daddr,dso_daddr";
}

static void choose_columns(struct sheet *sheet, const struct event *event, bool keeps_each,
			   const struct sample_sheet_style *style)
{
	AUTO_VECTOR u32_vector keys = { 0 };
	error_destroy(sheet_find_columns(
		sheet, "--sort", style->keys ? style->keys : default_keys(event, keeps_each),
		&keys));
	for (u32 column = keeps_each ? LATENCY : OVERHEAD; column < FIRST_KEY; column++) {
		if (column != LATENCY || event_has_latency(event))
			vector_push(&sheet->shown, column);
		if (!keeps_each)
			vector_push(&sheet->order, column);
	}
	vector_each(key, &keys)
		if (*key >= FIRST_KEY)
			vector_push(&sheet->shown, *key);
	if (style->has_physical_addresses && !style->keys)
		vector_push(&sheet->shown, PHYSICAL);
}

static bool passes(const struct profile *profile, const u64 *key,
		   const struct sample_sheet_style *style)
{
	return (!style->operations || key[SAMPLED_SOURCE] & style->operations) &&
	       (!style->only_named || sampled_function(profile, key)->is_named);
}

/* Returns the sum of the rows. Stores mostly have no latency, and then each counts alike. */
static struct spread fill(struct sheet *sheet, const struct sample_groups *samples,
			  struct profile *profile, u32 event,
			  const struct sample_sheet_style *style)
{
	CLEANUP(grouping_deinit) struct grouping rows = { 0 };
	struct spread all = { 0 };
	vector_each(group, &samples->groups.groups) {
		if (group->key[SAMPLED_EVENT] != event || !passes(profile, group->key, style))
			continue;
		u64 cells[COLUMN_COUNT] = { group->key[SAMPLED_SERIAL] };
		vector_each(column, &sheet->shown)
			if (*column >= FIRST_KEY)
				cells[*column] = cell_of(profile, *column, group->key);
		spread_merge(&grouping_at(&rows, cells, COLUMN_COUNT)->spread, &group->spread);
		spread_merge(&all, &group->spread);
	}
	vector_each(row, &rows.groups) {
		sheet_add_share(sheet, all.total ? row->spread.total : row->spread.count,
				all.total ? all.total : all.count);
		sheet_add_number(sheet, row->spread.count);
		sheet_add_number(sheet, spread_mean(&row->spread));
		for (size_t column = FIRST_KEY; column < COLUMN_COUNT; column++) {
			if (columns[column].shape == SHEET_TEXT)
				sheet_add_text(sheet, profile_text(profile, row->key[column]));
			else
				sheet_add_number(sheet, row->key[column]);
		}
	}
	return all;
}

static void write_table(struct output *out, const struct sheet *sheet, const struct event *event,
			struct spread all, bool is_json)
{
	if (is_json) {
		output_text(out, "{\"event\": ");
		output_json_string(out, event->name);
		output_format(out,
			      ", \"samples\": %" PRIu64 ", \"weight\": %" PRIu64 ", \"entries\": ",
			      all.count, all.total);
		sheet_write_json(sheet, out);
		output_char(out, '}');
		return;
	}
	output_format(out, "# Samples: %" PRIu64 " of event '", all.count);
	output_printable(out, event->name);
	output_text(out, "'\n");
	if (event_has_latency(event))
		output_format(out, "# Total weight: %" PRIu64 "\n", all.total);
	sheet_write(sheet, out);
}

void sample_sheets_write(struct output *out, const struct sample_groups *samples,
			 struct profile *profile, const struct sample_sheet_style *style)
{
	size_t written = 0;
	if (style->is_json)
		output_format(out, "{\"lost\": %" PRIu64 ", \"events\": [", profile->lost);
	vector_each(event, &profile->events) {
		CLEANUP(sheet_deinit)
		struct sheet sheet = { columns, .most_rows = style->most_rows,
				       .separator = style->separator };
		choose_columns(&sheet, event, samples->keeps_each, style);
		struct spread all =
			fill(&sheet, samples, profile, event - profile->events.items, style);
		if (!all.count)
			continue;
		output_text(out, !written++ ? "" : style->is_json ? ",\n" : "\n");
		write_table(out, &sheet, event, all, style->is_json);
	}
	output_text(out, style->is_json ? "]}\n" : written ? "" : "# No samples\n");
}
