#include "view/sched_text.h"
#include "view/timechart.h"

static const char *const lane_names[LANE_KIND_COUNT] = { "cpu", "idle", "frequency", "task", "io" };

static void write_span(struct output *out, const struct schedule *schedule, const struct lane *lane,
		       const struct span *span)
{
	output_text(out, span == lane->spans.items ? "{\"state\":\"" : ",{\"state\":\"");
	output_text(out, span_kind_names[span->kind]);
	output_char(out, '"');
	output_json_member(out, "start_ns", span->start);
	output_json_member(out, "end_ns", span->end);
	if (span->task)
		output_json_member(out, lane->kind == LANE_CPU ? "tid" : "waker_tid",
				   (u32)schedule->tasks.items[span->task].tid);
	if (lane->kind == LANE_TASK && span->kind == SPAN_RUNNING)
		output_json_member(out, "cpu", MAX(span->cpu, 0));
	if (span->kind >= SPAN_IDLE_STATE)
		output_json_member(out, "value", span->value);
	output_char(out, '}');
}

static void write_lane(struct output *out, const struct schedule *schedule, const struct lane *lane)
{
	output_format(out, "\n{\"kind\":\"%s\",", lane_names[lane->kind]);
	if (lane->kind >= LANE_TASK)
		sched_task_write_json(out, schedule, lane->id);
	else
		output_format(out, "\"cpu\":%u", lane->id);
	output_text(out, ",\"totals_ns\":{");
	const char *separator = "";
	for (size_t kind = 0; kind < SPAN_KIND_COUNT; kind++) {
		if (!lane->totals[kind])
			continue;
		output_format(out, "%s\"%s\":%" PRIu64, separator, span_kind_names[kind],
			      lane->totals[kind]);
		separator = ",";
	}
	output_text(out, "},\"spans\":[");
	vector_each(span, &lane->spans)
		write_span(out, schedule, lane, span);
	output_text(out, "]}");
}

void timechart_write_json(struct output *out, const struct timechart *chart,
			  const struct schedule *schedule, const lane_list *lanes)
{
	output_format(out, "{\"start_ns\":%" PRIu64 ",\"end_ns\":%" PRIu64 ",\"lanes\":[",
		      chart->start, chart->end);
	vector_each(lane, lanes) {
		output_text(out, lane == lanes->items ? "" : ",");
		write_lane(out, schedule, *lane);
	}
	output_text(out, "\n]}\n");
}
