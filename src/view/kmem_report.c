#include "view/kmem_report.h"

#include "analysis/amount.h"
#include "analysis/callers.h"
#include "view/sheet.h"

static const struct sheet_column columns[] = {
	{ "bytes", "allocated", SHEET_COUNT },
	{ "requested", "requested", SHEET_COUNT },
	{ "hit", "hits", SHEET_COUNT },
	{ "live", "not freed", SHEET_COUNT },
	{ "pingpong", "ping-pong", SHEET_COUNT },
	{ "frag", "frag", SHEET_PERCENT },
	{ "order", "order", SHEET_COUNT },
	{ "migtype", "migration", SHEET_TEXT },
	{ "gfp", "GFP flags", SHEET_TEXT },
	{ "ptr", "address", SHEET_ADDRESS },
	{ "page", "page frame", SHEET_ADDRESS },
	{ "callsite", "callsite", SHEET_TEXT },
	{ 0 },
};

static const struct layout {
	const char *title, *sort, *by_caller, *by_address;
} layouts[ALLOCATOR_COUNT] = {
	{ "SLAB", "frag,hit,bytes", "bytes,requested,hit,live,pingpong,frag,callsite",
	  "bytes,requested,hit,live,pingpong,frag,ptr,callsite" },
	{ "page", "bytes,hit", "bytes,hit,live,order,migtype,callsite,gfp",
	  "page,bytes,hit,live,order,migtype,callsite,gfp" },
};

static const char *const page_allocating[] = {
	"*alloc_pages*",    "*alloc_frozen_pages*", "*get_free_pages*",
	"get_zeroed_page*", "*folio_alloc*",	    "*alloc_folio*",
	"perf_trace_*",	    "*trace*_mm_page_*",    NULL,
};

static const char *const migrations[] = { "unmovable", "movable", "reclaimable", "other" };

struct report {
	struct output *out;
	const struct allocator_log *log;
	enum allocator allocator;
	struct profile *profile;
	const struct kmem_style *style;
	u64 unit; /* bytes */
	u32_vector site_names; /* strings, by site */
};

struct error *kmem_style_check(const struct kmem_style *style)
{
	CLEANUP(sheet_deinit) struct sheet sheet = { columns };
	return style->sort ? sheet_find_columns(&sheet, "--sort", style->sort, &sheet.order) : NULL;
}

/* The pipeline has added a frame for each call_site. */
static void name_sites(struct report *report)
{
	struct profile *profile = report->profile;
	CLEANUP(id_map_deinit) struct id_map frames = { 0 };
	for (size_t i = 0; !report->style->has_raw_sites && i < profile->frames.count; i++)
		if (profile->frames.items[i].kind == CODE_KERNEL)
			*id_map_insert(&frames, profile->frames.items[i].offset, NULL) = i;
	vector_each(site, &report->log->sites.groups) {
		const u32 *frame = id_map_find(&frames, site->key[SITE_ADDRESS]);
		AUTO_FREE char *address = text_format("0x%" PRIx64, site->key[SITE_ADDRESS]);
		u32 name = report->allocator == PAGE_ALLOCATOR ?
				   stack_site_outside(profile, site->key[SITE_STACK],
						      page_allocating) :
			   frame ? frame_site(profile, *frame) :
				   string_pool_add(&profile->strings, address);
		vector_push(&report->site_names, name);
	}
}

static size_t migration_of(const u64 *key)
{
	return MIN(key[SITE_MIGRATION], ARRAY_SIZE(migrations) - 1);
}

static void add_row(const struct report *report, struct sheet *sheet, struct allocated sum,
		    u32 site, u64 address)
{
	if (report->style->only_live) {
		sum.count = sum.live_count;
		sum.size = sum.live_size;
		sum.requested = sum.live_requested;
	}
	if (!sum.count)
		return;
	const u64 *key = report->log->sites.groups.items[site].key;
	bool is_page = report->allocator == PAGE_ALLOCATOR;
	const u64 figures[] = { sum.size * report->unit, sum.requested * report->unit, sum.count,
				sum.live_size * report->unit, sum.ping_pongs };
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		sheet_add_number(sheet, figures[i]);
	sheet_add_share(sheet, sum.size - MIN(sum.requested, sum.size), sum.size);
	sheet_add_number(sheet, is_page ? key[SITE_ORDER] : 0);
	sheet_add_text(sheet, is_page ? migrations[migration_of(key)] : "");
	sheet_add_text(sheet, profile_text(report->profile, is_page ? key[SITE_FLAGS] : 0));
	sheet_add_number(sheet, address);
	sheet_add_number(sheet, address);
	sheet_add_text(sheet, profile_text(report->profile, report->site_names.items[site]));
	vector_push(&sheet->stacks, key[SITE_STACK]);
}

static void add_callers(const struct report *report, struct sheet *sheet)
{
	const struct allocator_log *log = report->log;
	CLEANUP(grouping_deinit) struct grouping callers = { 0 };
	AUTO_VECTOR VECTOR(struct allocated) sums = { 0 };
	for (size_t site = 0; site < log->by_site.count; site++) {
		const u64 *key = log->sites.groups.items[site].key;
		u64 stack = report->style->by_stack ? key[SITE_STACK] : 0;
		u64 name = report->site_names.items[site];
		struct group_total *caller =
			report->allocator == SLAB_ALLOCATOR ?
				GROUP_AT(&callers, stack, name) :
				GROUP_AT(&callers, stack, name, key[SITE_ORDER],
					 key[SITE_MIGRATION], key[SITE_FLAGS]);
		caller->marked = site;
		allocated_add(vector_at(&sums, caller - callers.groups.items),
			      &log->by_site.items[site]);
	}
	for (size_t i = 0; i < sums.count; i++)
		add_row(report, sheet, sums.items[i], callers.groups.items[i].marked, 0);
	sheet->profile = report->style->by_stack ? report->profile : NULL;
}

static void finish_sheet(const struct report *report, const struct sheet *sheet, const char *key)
{
	if (report->style->is_json) {
		output_format(report->out, "\"%s\": ", key);
		sheet_write_json(sheet, report->out);
		output_text(report->out, ",\n");
	} else {
		sheet_write(sheet, report->out);
		output_char(report->out, '\n');
	}
}

static void write_table(const struct report *report, bool by_caller)
{
	const struct layout *layout = &layouts[report->allocator];
	const struct kmem_style *style = report->style;
	CLEANUP(sheet_deinit) struct sheet sheet = { columns, .most_rows = style->most_rows };
	error_destroy(sheet_find_columns(&sheet, "--sort", style->sort ? style->sort : layout->sort,
					 &sheet.order));
	error_destroy(sheet_find_columns(&sheet, "--sort",
					 by_caller ? layout->by_caller : layout->by_address,
					 &sheet.shown));
	if (by_caller)
		add_callers(report, &sheet);
	else
		vector_each(allocation, &report->log->addresses)
			add_row(report, &sheet, allocation->all, allocation->site,
				allocation->address);
	finish_sheet(report, &sheet, by_caller ? "callers" : "allocations");
}

static void write_orders(const struct report *report)
{
	static const struct sheet_column order_columns[] = {
		{ "order", "order", SHEET_COUNT },
		{ "unmovable", "unmovable", SHEET_COUNT },
		{ "movable", "movable", SHEET_COUNT },
		{ "reclaimable", "reclaimable", SHEET_COUNT },
		{ "other", "other", SHEET_COUNT },
		{ 0 },
	};
	u64 counts[MOST_PAGE_ORDER + 1][ARRAY_SIZE(migrations)] = { 0 };
	u64 highest = 0;
	for (size_t site = 0; site < report->log->by_site.count; site++) {
		const u64 *key = report->log->sites.groups.items[site].key;
		const struct allocated *sum = &report->log->by_site.items[site];
		counts[key[SITE_ORDER]][migration_of(key)] +=
			report->style->only_live ? sum->live_count : sum->count;
		highest = MAX(highest, key[SITE_ORDER]);
	}
	CLEANUP(sheet_deinit) struct sheet sheet = { order_columns };
	for (size_t order = 0; order <= highest; order++) {
		sheet_add_number(&sheet, order);
		for (size_t i = 0; i < ARRAY_SIZE(migrations); i++)
			sheet_add_number(&sheet, counts[order][i]);
	}
	finish_sheet(report, &sheet, "orders");
}

struct total {
	const char *key, *title;
	u64 value;
};

static void write_totals(const struct report *report, const struct total *totals, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (report->style->is_json)
			output_format(report->out, "%s\"%s\": %" PRId64, i ? ", " : "",
				      totals[i].key, (s64)totals[i].value);
		else
			output_format(report->out, "%s: %" PRId64 "\n", totals[i].title,
				      (s64)totals[i].value);
	}
}

static void write_slab_summary(const struct report *report)
{
	const struct allocator_log *log = report->log;
	u64 wasted = log->all.size - MIN(log->all.requested, log->all.size);
	const struct total totals[] = {
		{ "allocation_count", "Total allocations", log->all.count },
		{ "requested", "Total bytes requested", log->all.requested },
		{ "allocated", "Total bytes allocated", log->all.size },
		{ "freed", "Total bytes freed", log->freed },
		{ "net", "Net total bytes allocated", log->all.size - log->freed },
		{ "live", "Bytes not seen freed", log->all.live_size },
		{ "ping_pongs", "Freed on another CPU", log->all.ping_pongs },
		{ "failures", "Total allocation failures", log->failures },
		{ "wasted", "Total bytes wasted on internal fragmentation", wasted },
	};
	write_totals(report, totals, ARRAY_SIZE(totals));
	if (report->style->is_json)
		output_format(report->out, ", \"fragmentation\": %f",
			      percent_of(wasted, log->all.size));
	else
		output_format(report->out, "Internal fragmentation: %f%%\n",
			      percent_of(wasted, log->all.size));
}

static void write_page_summary(const struct report *report)
{
	const struct allocator_log *log = report->log;
	const struct total totals[] = {
		{ "allocation_count", "Total allocation requests", log->all.count + log->failures },
		{ "allocated", "Total bytes allocated", log->all.size * report->unit },
		{ "free_count", "Total free requests", log->frees + log->foreign_frees },
		{ "freed", "Total bytes freed", (log->freed + log->foreign_freed) * report->unit },
		{ "matched_count", "Total alloc+freed requests", log->frees },
		{ "live_count", "Total alloc-only requests", log->all.live_count },
		{ "live", "Bytes not seen freed", log->all.live_size * report->unit },
		{ "unmatched_count", "Total free-only requests", log->foreign_frees },
		{ "failures", "Total allocation failures", log->failures },
	};
	write_totals(report, totals, ARRAY_SIZE(totals));
}

void kmem_report_write(struct output *out, const struct allocator_log *log,
		       enum allocator allocator, struct profile *profile,
		       const struct kmem_style *style)
{
	bool is_page = allocator == PAGE_ALLOCATOR;
	struct report report = {
		out, log, allocator, profile, style, is_page ? style->page_size : 1
	};
	output_text(out, style->is_json ? "{" : "");
	if (style->by_caller || style->by_address)
		name_sites(&report);
	if (style->by_caller)
		write_table(&report, true);
	if (style->by_address)
		write_table(&report, false);
	if (is_page)
		write_orders(&report);
	if (!style->is_json)
		output_format(out, "SUMMARY (%s allocator)\n========================\n",
			      layouts[allocator].title);
	(is_page ? write_page_summary : write_slab_summary)(&report);
	output_text(out, style->is_json ? "}" : "\n");
	vector_deinit(&report.site_names);
}
