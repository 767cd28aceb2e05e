#include "view/report.h"

#include "base/escape.h"
#include "base/threads.h"
#include "view/cell_text.h"
#include "view/number_text.h"

#define PERCENT_WIDTH 8
#define NUMBER_WIDTH 12
#define LEVEL_INDENT 3
#define MAX_RULE_WIDTH 80
#define ROWS_PER_JOB 8
#define JOBS_PER_ROUND 32

struct layout {
	const struct listing *listing;
	const struct report_style *style;
	struct column_list columns;
	size_t widths[MAX_SORT_KEYS + MEASURE_COUNT]; /* of one table's value, for a measure */
};

static bool is_percent(enum measure measure)
{
	return measure != MEASURE_SAMPLES && measure != MEASURE_PERIOD;
}

static const char *column_title(const struct layout *layout, struct column column)
{
	static const char *const titles[MEASURE_COUNT] = {
		[MEASURE_CHILDREN] = "Children", [MEASURE_SELF] = "Overhead",
		[MEASURE_SYSTEM] = "sys",	 [MEASURE_USER] = "usr",
		[MEASURE_SAMPLES] = "Samples",	 [MEASURE_PERIOD] = "Period",
	};
	if (column.measure == MEASURE_SELF && columns_have(&layout->columns, MEASURE_CHILDREN))
		return "Self";
	return column.measure ? titles[column.measure] :
				layout->listing->keys->items[column.key].title;
}

static void lay_out(struct layout *layout)
{
	const struct listing *listing = layout->listing;
	const struct column_list *shown = &layout->style->columns->shown;
	for (size_t i = 0; i < shown->count; i++) {
		struct column column = shown->items[i];
		if (listing->is_hierarchy && !column.measure)
			continue;
		layout->widths[layout->columns.count] =
			!column.measure		   ? cell_column_width(listing, column.key,
								       layout->style->in_nanoseconds) :
			is_percent(column.measure) ? PERCENT_WIDTH :
						     NUMBER_WIDTH;
		layout->columns.items[layout->columns.count++] = column;
	}
}

static void write_event_names(struct output *out, const struct listing *listing)
{
	const struct event *events = listing->tables->profile->events.items;
	const struct event *leader = &events[listing->tables->event];
	if (listing->table_count == 1) {
		output_printable(out, leader->name);
		return;
	}
	output_printable(out, leader->group_name ? leader->group_name : "anon group");
	for (size_t i = 0; i < listing->table_count; i++) {
		output_text(out, i ? ", " : " { ");
		output_printable(out, events[listing->tables[i].event].name);
	}
	output_text(out, " }");
}

static void write_totals(struct output *out, const struct listing *listing)
{
	struct amount total = { 0 };
	for (size_t i = 0; i < listing->table_count; i++)
		amount_add(&total, listing->tables[i].total);
	const char *unit = " KMG";
	for (; total.samples > 1000 && unit[1]; unit++)
		total.samples /= 1000;
	output_format(out, "# Samples: %" PRIu64 "%c of event%s '", total.samples, *unit,
		      listing->table_count > 1 ? "s" : "");
	write_event_names(out, listing);
	output_format(out, "'\n# Event count (approx.): %" PRIu64 "\n#\n", total.weight);
}

static void add_title(struct output *titles, struct output *rules, const char *title, s64 width,
		      bool to_right)
{
	output_text(titles, titles->size ? "  " : "# ");
	output_text(rules, rules->size ? "  " : "# ");
	output_repeat(titles, ' ', to_right ? width - (s64)strlen(title) : 0);
	output_printable(titles, title);
	output_repeat(titles, ' ', to_right ? 0 : width - (s64)strlen(title));
	output_repeat(rules, '.', width);
}

static void write_titles(struct output *out, const struct layout *layout)
{
	const struct listing *listing = layout->listing;
	AUTO_OUTPUT struct output titles = OUTPUT_IN_MEMORY, rules = OUTPUT_IN_MEMORY;
	for (size_t i = 0; i < layout->columns.count; i++) {
		struct column column = layout->columns.items[i];
		size_t width = layout->widths[i] * (column.measure ? listing->table_count : 1);
		if (listing->is_hierarchy && !i && listing->keys->count)
			width += LEVEL_INDENT * (listing->keys->count - 1);
		if (i + 1 == layout->columns.count)
			width = MIN(width, MAX_RULE_WIDTH);
		add_title(&titles, &rules, column_title(layout, column), (s64)width,
			  column.measure);
	}
	if (listing->is_hierarchy) {
		AUTO_OUTPUT struct output path = OUTPUT_IN_MEMORY;
		for (size_t i = 0; i < listing->keys->count; i++) {
			const char *title = listing->keys->items[i].title;
			output_format(&path, "%s%s", i ? " / " : "", title + strspn(title, " "));
		}
		add_title(&titles, &rules, output_contents(&path), (s64)path.size, false);
	}
	while (titles.size && titles.data[titles.size - 1] == ' ')
		titles.size--;
	output_format(out, "%s\n%s\n#\n", output_contents(&titles), output_contents(&rules));
}

static void write_separated_titles(struct output *out, const struct layout *layout)
{
	const char *before = "# ";
	for (size_t i = 0; i < layout->columns.count; i++) {
		struct column column = layout->columns.items[i];
		const char *title = column_title(layout, column);
		for (size_t n = column.measure ? layout->listing->table_count : 1; n--;) {
			output_text(out, before);
			output_printable(out, title + strspn(title, " "));
			before = layout->style->separator;
		}
	}
	output_char(out, '\n');
}

static void write_percent(struct output *out, double percent, int width, bool has_colour)
{
	const char *colour = !has_colour   ? "" :
			     percent >= 5  ? "\033[31m" :
			     percent > 0.5 ? "\033[32m" :
					     "";
	output_text(out, colour);
	output_hundredths(out, percent, width - 1);
	output_text(out, *colour ? "%\033[m" : "%");
}

static void write_measure(struct output *out, const struct layout *layout,
			  const struct listing_row *row, enum measure measure, int width)
{
	const char *separator = layout->style->separator;
	for (size_t i = 0; i < layout->listing->table_count; i++) {
		u64 value = entry_measure(row->entries[i], measure);
		output_text(out, i && separator ? separator : "");
		if (is_percent(measure))
			write_percent(out,
				      percent_of(value, layout->listing->tables[i].total.weight),
				      width, layout->style->has_colour);
		else
			output_decimal(out, value, width);
	}
}

static void write_cell(struct output *out, const struct layout *layout,
		       const struct listing_row *row, u32 key, size_t width)
{
	const struct report_style *style = layout->style;
	enum cell_shape shape = layout->listing->keys->items[key].shape;
	if (style->separator) {
		cell_write_separated(out, shape, &row->cells[key], style->in_nanoseconds,
				     style->separator);
		return;
	}
	size_t used = cell_write(out, shape, &row->cells[key], style->in_nanoseconds);
	output_repeat(out, ' ', (s64)width - (s64)used);
}

static void write_row(struct output *out, const struct layout *layout,
		      const struct listing_row *row)
{
	const char *separator = layout->style->separator;
	const struct listing *listing = layout->listing;
	output_repeat(out, ' ', separator ? 0 : LEVEL_INDENT * row->level);
	for (size_t i = 0; i < layout->columns.count; i++) {
		struct column column = layout->columns.items[i];
		output_text(out, !separator ? "  " : i ? separator : "");
		if (column.measure)
			write_measure(out, layout, row, column.measure,
				      separator ? 0 : (int)layout->widths[i]);
		else
			write_cell(out, layout, row, column.key,
				   i + 1 < layout->columns.count ? layout->widths[i] : 0);
	}
	if (listing->is_hierarchy && listing->keys->count) {
		if (separator)
			output_text(out, separator);
		else
			output_repeat(out, ' ', 2 + LEVEL_INDENT * ((s64)listing->keys->count - 1));
		write_cell(out, layout, row, row->level, 0);
	}
	output_char(out, '\n');
}

static void write_rows(struct output *out, const struct layout *layout, size_t first, size_t last)
{
	const struct listing *listing = layout->listing;
	CLEANUP(call_graph_deinit) struct graph graph = { 0 };
	for (size_t i = first; i < MIN(last, listing->rows.count); i++) {
		const struct listing_row *row = &listing->rows.items[i];
		write_row(out, layout, row);
		if (graph_build(&graph, listing->tables, row->entries[0], &layout->style->graph))
			graph_write(out, &graph, listing->tables, &layout->style->graph);
	}
}

struct round {
	const struct layout *layout;
	size_t first_row;
	struct output texts[JOBS_PER_ROUND];
};

static void write_job(void *context, size_t job)
{
	struct round *round = context;
	size_t first = round->first_row + job * ROWS_PER_JOB;
	round->texts[job] = OUTPUT_IN_MEMORY;
	write_rows(&round->texts[job], round->layout, first, first + ROWS_PER_JOB);
}

/* The rows up to the last one that is heavy enough to have a graph. */
static size_t count_costly_rows(const struct layout *layout)
{
	const struct listing *listing = layout->listing;
	size_t count = listing->tables->graph_labels ? listing->rows.count : 0;
	while (count &&
	       percent_of(
		       entry_measure(listing->rows.items[count - 1].entries[0], MEASURE_CHILDREN),
		       listing->tables->total.weight) < layout->style->graph.min_percent)
		count--;
	return count;
}

/* Graphs are most of the work, so their rows are shared among threads. */
static void write_all_rows(struct output *out, const struct layout *layout)
{
	struct round round = { layout };
	size_t costly = count_costly_rows(layout);
	while (round.first_row + ROWS_PER_JOB < costly && !out->failure) {
		size_t jobs = MIN(JOBS_PER_ROUND, (costly - round.first_row) / ROWS_PER_JOB);
		parallel_for(jobs, write_job, &round);
		for (size_t i = 0; i < jobs; i++) {
			output_bytes(out, round.texts[i].data, round.texts[i].size);
			output_deinit(&round.texts[i]);
		}
		round.first_row += jobs * ROWS_PER_JOB;
	}
	if (!out->failure)
		write_rows(out, layout, round.first_row, SIZE_MAX);
}

void report_write(struct output *out, const struct listing *listing,
		  const struct report_style *style)
{
	struct layout layout = { listing, style };
	lay_out(&layout);
	if (!style->is_quiet) {
		write_totals(out, listing);
		(style->separator ? write_separated_titles : write_titles)(out, &layout);
	}
	write_all_rows(out, &layout);
	output_text(out, "\n\n");
}
