#include "view/diff.h"

#include "base/escape.h"
#include "view/cell_text.h"

#define MAX_RULE_WIDTH 80

enum content { BASELINE, PERIOD, VALUE, FORMULA, FINDING, KEY };

struct diff_column {
	enum content content;
	size_t index; /* of its table, or of its key */
	char title[48];
	size_t width;
};

struct printer {
	struct output *out;
	const struct diff *diff;
	const struct diff_style *style;
	VECTOR(struct diff_column) columns;
	struct output text;
};

static const char *const finding_names[] = { "", "more", "less", "new", "gone" };

static void write_value(struct output *out, const struct diff *diff, const struct listing_row *row,
			size_t table)
{
	enum diff_method method = diff->options->method;
	double value;
	if (!diff_value(diff, row, table, &value))
		output_text(out, row->entries[table] ? "N/A" : "");
	else if (method == DIFF_RATIO)
		output_format(out, "%.6f", value);
	else if (method == DIFF_WEIGHTED)
		output_format(out, "%.0f", value);
	else
		output_format(out, "%+.2f%%", value);
}

static void write_formula(struct output *out, const struct diff *diff,
			  const struct listing_row *row, size_t table)
{
	const struct diff_options *options = diff->options;
	u64 old = entry_measure(row->entries[0], MEASURE_SELF);
	u64 new = entry_measure(row->entries[table], MEASURE_SELF);
	if (options->method == DIFF_RATIO)
		output_format(out, "%" PRIu64 " / %" PRIu64, new, old);
	else if (options->method == DIFF_WEIGHTED)
		output_format(out, "(%" PRIu64 " * %" PRIu64 ") - (%" PRIu64 " * %" PRIu64 ")", new,
			      options->other_factor, old, options->baseline_factor);
	else
		output_format(out,
			      "(%" PRIu64 " * 100 / %" PRIu64 ") - (%" PRIu64 " * 100 / %" PRIu64
			      ")",
			      new, diff->listing.tables[table].total.weight, old,
			      diff->listing.tables->total.weight);
}

/* The text of a column that is no key. It lasts until the next call. */
static const char *figure_text(struct printer *printer, const struct listing_row *row,
			       const struct diff_column *column)
{
	const struct diff *diff = printer->diff;
	struct output *text = &printer->text;
	text->size = 0;
	u64 weight = entry_measure(row->entries[column->index], MEASURE_SELF);
	if (column->content == BASELINE && row->entries[0])
		output_format(text, printer->style->separator ? "%.2f" : "%.2f%%",
			      percent_of(weight, diff->listing.tables->total.weight));
	else if (column->content == PERIOD)
		output_decimal(text, weight, 0);
	else if (column->content == VALUE)
		write_value(text, diff, row, column->index);
	else if (column->content == FORMULA)
		write_formula(text, diff, row, column->index);
	else if (column->content == FINDING)
		output_text(text, finding_names[diff_change(diff, row, column->index).finding]);
	return output_contents(text);
}

static void add_column(struct printer *printer, enum content content, size_t index,
		       const char *title)
{
	const struct listing *listing = &printer->diff->listing;
	struct diff_column column = { content, index };
	printer->text.size = 0;
	output_printable(&printer->text, title);
	if (content != KEY && listing->table_count > 2)
		output_format(&printer->text, "/%zu", index);
	memcpy(column.title, printer->text.data, MIN(printer->text.size, sizeof column.title - 1));
	column.width =
		content == KEY ? cell_column_width(listing, index, false) : strlen(column.title);
	for (size_t i = 0; content != KEY && i < listing->rows.count; i++) {
		size_t width = strlen(figure_text(printer, &listing->rows.items[i], &column));
		column.width = MAX(column.width, width);
	}
	vector_push(&printer->columns, column);
}

/* Between separators the findings come last, so that perf's columns keep their places. */
static void lay_out(struct printer *printer)
{
	static const char *const methods[] = { "Delta Abs", "Delta", "Ratio", "Weighted diff" };
	const struct listing *listing = &printer->diff->listing;
	const struct diff_style *style = printer->style;
	add_column(printer, BASELINE, 0, "Baseline");
	if (style->shows_periods)
		add_column(printer, PERIOD, 0, "Base period");
	for (size_t table = 1; table < listing->table_count; table++) {
		add_column(printer, VALUE, table, methods[printer->diff->options->method]);
		if (style->shows_formula)
			add_column(printer, FORMULA, table, "Formula");
		if (style->shows_periods)
			add_column(printer, PERIOD, table, "Period");
		if (!style->separator)
			add_column(printer, FINDING, table, "Finding");
	}
	for (size_t key = 0; key < listing->keys->count; key++)
		add_column(printer, KEY, key, listing->keys->items[key].title);
	for (size_t table = 1; style->separator && table < listing->table_count; table++)
		add_column(printer, FINDING, table, "Finding");
}

static void write_aligned(const struct printer *printer, const struct diff_column *column,
			  const char *text)
{
	s64 room = printer->style->separator ? 0 : (s64)column->width - (s64)strlen(text);
	output_repeat(printer->out, ' ', column->content < FINDING ? room : 0);
	output_text(printer->out, text);
	if (column->content >= FINDING && column != vector_last(&printer->columns))
		output_repeat(printer->out, ' ', room);
}

static void write_titles(const struct printer *printer)
{
	struct output *out = printer->out;
	const char *separator = printer->style->separator;
	vector_each(column, &printer->columns) {
		output_text(out, column == printer->columns.items ? "# " :
				 separator			  ? separator :
								    "  ");
		write_aligned(printer, column, column->title);
	}
	output_char(out, '\n');
	if (separator)
		return;
	vector_each(column, &printer->columns) {
		output_text(out, column == printer->columns.items ? "# " : "  ");
		output_repeat(out, '.', MIN(column->width, MAX_RULE_WIDTH));
	}
	output_text(out, "\n#\n");
}

static void write_key(const struct printer *printer, const struct listing_row *row,
		      const struct diff_column *column)
{
	enum cell_shape shape = printer->diff->listing.keys->items[column->index].shape;
	const struct cell *cell = &row->cells[column->index];
	if (printer->style->separator) {
		cell_write_separated(printer->out, shape, cell, false, printer->style->separator);
		return;
	}
	size_t used = cell_write(printer->out, shape, cell, false);
	if (column != vector_last(&printer->columns))
		output_repeat(printer->out, ' ', (s64)column->width - (s64)used);
}

static void write_row(struct printer *printer, const struct listing_row *row)
{
	struct output *out = printer->out;
	const char *separator = printer->style->separator;
	vector_each(column, &printer->columns) {
		output_text(out, !separator			  ? "  " :
				 column == printer->columns.items ? "" :
								    separator);
		if (column->content == KEY) {
			write_key(printer, row, column);
			continue;
		}
		const char *text = figure_text(printer, row, column);
		bool is_coloured =
			printer->style->has_colour && column->content == FINDING && *text;
		if (is_coloured)
			output_text(out, diff_change(printer->diff, row, column->index).delta > 0 ?
						 "\033[31m" :
						 "\033[32m");
		write_aligned(printer, column, text);
		output_text(out, is_coloured ? "\033[m" : "");
	}
	output_char(out, '\n');
}

static size_t count_findings(const struct diff *diff, size_t table)
{
	size_t count = 0;
	vector_each(row, &diff->listing.rows)
		count += diff_change(diff, row, table).finding != FINDING_NONE;
	return count;
}

static const char *event_name(const struct table *table)
{
	return table->profile->events.items[table->event].name;
}

static void write_heading(struct output *out, const struct diff *diff,
			  const struct diff_style *style)
{
	const struct table *tables = diff->listing.tables;
	output_text(out, "# Event '");
	output_printable(out, event_name(tables));
	output_text(out, "'\n#\n# Data files:\n");
	for (size_t i = 0; i < diff->listing.table_count; i++) {
		output_format(out, "#  [%zu] ", i);
		output_printable(out, style->paths[i]);
		output_format(out, "%s: %" PRIu64 " samples", i ? "" : " (Baseline)",
			      tables[i].total.samples);
		size_t findings = i ? count_findings(diff, i) : 0;
		if (i)
			output_format(out, ", total weight %+.1f%%, ",
				      percent_of(tables[i].total.weight, tables->total.weight) -
					      100);
		if (findings)
			output_format(out, "%zu finding%s", findings, findings == 1 ? "" : "s");
		else if (i)
			output_text(out, "no change beyond sampling noise");
		output_char(out, '\n');
	}
	output_text(out, "#\n");
}

void diff_write(struct output *out, const struct diff *diff, const struct diff_style *style)
{
	struct printer printer = { out, diff, style, .text = OUTPUT_IN_MEMORY };
	lay_out(&printer);
	if (!style->is_quiet) {
		write_heading(out, diff, style);
		write_titles(&printer);
	}
	vector_each(row, &diff->listing.rows)
		write_row(&printer, row);
	vector_deinit(&printer.columns);
	output_deinit(&printer.text);
}

static void write_figures_json(struct output *out, const struct diff *diff,
			       const struct listing_row *row, size_t table)
{
	struct amount own = row->entries[table] ? row->entries[table]->self : (struct amount){ 0 };
	output_format(out, "{\"percent\": %.4f, \"samples\": %" PRIu64 ", \"weight\": %" PRIu64,
		      percent_of(own.weight, diff->listing.tables[table].total.weight), own.samples,
		      own.weight);
	if (table) {
		struct change change = diff_change(diff, row, table);
		output_format(out,
			      ", \"delta\": %.4f, \"p_value\": %.3g, \"finding\": ", change.delta,
			      change.p_value);
		if (change.finding)
			output_json_string(out, finding_names[change.finding]);
		else
			output_text(out, "null");
	}
	output_char(out, '}');
}

void diff_write_json(struct output *out, const struct diff *diff, const struct diff_style *style)
{
	const struct listing *listing = &diff->listing;
	output_text(out, "{\"event\": ");
	output_json_string(out, event_name(listing->tables));
	for (size_t i = 0; i < listing->table_count; i++) {
		output_text(out, i ? ", {\"path\": " : ", \"files\": [{\"path\": ");
		output_json_string(out, style->paths[i]);
		output_format(out, ", \"samples\": %" PRIu64 ", \"weight\": %" PRIu64 "}",
			      listing->tables[i].total.samples, listing->tables[i].total.weight);
	}
	output_text(out, "], \"entries\": [");
	vector_each(row, &listing->rows) {
		output_text(out, row == listing->rows.items ? "\n  {" : ",\n  {");
		for (size_t key = 0; key < listing->keys->count; key++)
			cell_write_json(out, &listing->keys->items[key], &row->cells[key]);
		for (size_t table = 0; table < listing->table_count; table++) {
			output_text(out, table ? ", " : "\"files\": [");
			write_figures_json(out, diff, row, table);
		}
		output_text(out, "]}");
	}
	output_text(out, "\n]}");
}
