#include "base/escape.h"
#include "view/cell_text.h"
#include "view/report.h"

static void write_amount(struct output *out, const char *prefix, struct amount amount, u64 whole)
{
	output_format(out,
		      "\"%spercent\": %.4f, \"%ssamples\": %" PRIu64 ", \"%sweight\": %" PRIu64,
		      prefix, percent_of(amount.weight, whole), prefix, amount.samples, prefix,
		      amount.weight);
}

static void write_entry(struct output *out, const struct listing *listing,
			const struct listing_row *row, const struct report_style *style)
{
	const struct table *table = listing->tables;
	size_t key_count = listing->is_hierarchy ? row->level + 1 : listing->keys->count;
	for (size_t key = 0; key < MIN(key_count, listing->keys->count); key++)
		cell_write_json(out, &listing->keys->items[key], &row->cells[key]);
	if (listing->is_hierarchy)
		output_format(out, "\"level\": %u, ", row->level);
	write_amount(out, "", row->entries[0]->self, table->total.weight);
	if (columns_have(&style->columns->shown, MEASURE_CHILDREN)) {
		output_text(out, ", ");
		write_amount(out, "children_", row->entries[0]->total, table->total.weight);
	}
}

void report_write_json(struct output *out, const struct listing *listing,
		       const struct report_style *style)
{
	const struct table *table = listing->tables;
	const struct event *event = &table->profile->events.items[table->event];
	output_text(out, "{\"event\": ");
	output_json_string(out, event->name);
	output_format(out,
		      ", \"samples\": %" PRIu64 ", \"weight\": %" PRIu64
		      ", \"unit\": \"%s\", \"entries\": [",
		      table->total.samples, table->total.weight,
		      event_counts_time(event) ? "ns" : "events");
	CLEANUP(call_graph_deinit) struct graph graph = { 0 };
	vector_each(row, &listing->rows) {
		output_text(out, row == listing->rows.items ? "\n  {" : ",\n  {");
		write_entry(out, listing, row, style);
		if (graph_build(&graph, table, row->entries[0], &style->graph)) {
			output_text(out, ", \"call_graph\": ");
			graph_write_json(out, &graph, table);
		}
		output_char(out, '}');
	}
	output_text(out, "\n]}");
}
