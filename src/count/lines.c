#include "count/lines.h"

struct period {
	const struct ledger *ledger;
	u64 interval;
	const metric_list *chosen;
	u32_vector partners; /* the few events that a comment can refer to */
};

static double raw_value(const struct period *period, const struct ledger_row *row)
{
	return period->interval ? ledger_value(period->ledger, row->interval) : row->value.value;
}

/* The count, at the same place, of the generic event `name`; of a clock if that is NULL. */
static double partner_value(const struct period *period, const struct count_line *line,
			    const char *name)
{
	double value = 0;
	vector_each(index, &period->partners) {
		const struct event *event = &period->ledger->events->items[*index];
		if (name ? !events_are_comparable(event, line->event) ||
				    !event_is_generic(event, name) :
			   !event_counts_time(event))
			continue;
		const struct ledger_row *row =
			ledger_find(period->ledger, line->row->place, *index, line->row->cgroup);
		if (row && value == 0)
			value = raw_value(period, row);
	}
	return value;
}

static struct comment from_metric(const struct period *period, const struct count_line *line,
				  const struct metric *metric, const char *label)
{
	if (!label || !event_is_generic(line->event, metric->numerator))
		return (struct comment){ 0 };
	double denominator = partner_value(period, line, metric->denominator);
	if (denominator == 0)
		return (struct comment){ 0 };
	return (struct comment){ label, raw_value(period, line->row) / denominator * metric->factor,
				 metric->decimals, metric->suffix };
}

static struct comment rate(double per_second)
{
	static const char *const labels[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	size_t step = 0;
	for (; per_second > 1000 && step + 1 < ARRAY_SIZE(labels); step++)
		per_second /= 1000;
	return (struct comment){ labels[step], per_second, 3, "" };
}

static struct comment choose_comment(const struct period *period, const struct count_line *line)
{
	struct comment comment = { 0 };
	vector_each(metric, period->chosen)
		if (!comment.label)
			comment = from_metric(period, line, *metric, (*metric)->name);
	for (const struct metric *metric = metrics; metric->name && !comment.label; metric++)
		comment = from_metric(period, line, metric, metric->comment);
	if (comment.label)
		return comment;

	double value = raw_value(period, line->row);
	double elapsed =
		period->interval ? (double)period->interval : period->ledger->elapsed.value;
	if (event_counts_time(line->event) && elapsed > 0)
		return (struct comment){ "CPUs utilized", value / elapsed, 3, "" };
	double clock = partner_value(period, line, NULL);
	if (clock == 0)
		return comment;
	if (event_is_generic(line->event, "cycles"))
		return (struct comment){ "GHz", value / clock, 3, "" };
	return rate((line->event->scale != 0 ? line->value : value) / clock * NS_PER_SECOND);
}

static struct comment stalls_per_instruction(const struct period *period,
					     const struct count_line *line)
{
	if (line->value == 0 || !event_is_generic(line->event, "instructions"))
		return (struct comment){ 0 };
	double front = partner_value(period, line, "stalled-cycles-frontend");
	double back = partner_value(period, line, "stalled-cycles-backend");
	double stalls = MAX(front, back);
	return (struct comment){ stalls > 0 ? "stalled cycles per insn" : NULL,
				 stalls / line->value, 2, " " };
}

static struct count_line build_line(const struct period *period, const struct ledger_row *row)
{
	const struct ledger *ledger = period->ledger;
	const struct event *event = &ledger->events->items[row->event];
	struct count_line line = { row, &ledger->places.items[row->place], event,
				   string_pool_text(&ledger->cgroups, row->cgroup) };
	double scale = event_counts_time(event) ? 1e-6 : event->scale != 0 ? event->scale : 1;
	line.unit = event_counts_time(event) ? "msec" :
		    event->tool		     ? "ns" :
		    event->unit		     ? event->unit :
					       "";
	line.value = raw_value(period, row) * scale;
	line.is_whole_number = scale >= 1;
	double enabled = period->interval ? (double)row->interval.enabled : row->enabled.value;
	double running = period->interval ? (double)row->interval.running : row->running.value;
	line.running = (u64)running;
	line.running_share = running < enabled ? 100 * running / enabled : 100;
	if (!period->interval && row->value.value > 0)
		line.deviation = 100 * mean_error(&row->value) / row->value.value;
	line.absence = !row->is_supported ? "<not supported>" :
		       running == 0	  ? "<not counted>" :
					    NULL;
	if (!line.absence) {
		line.comment = choose_comment(period, &line);
		line.second_comment = stalls_per_instruction(period, &line);
	}
	return line;
}

static int by_event_then_place(const void *first, const void *second)
{
	const struct count_line *a = first;
	const struct count_line *b = second;
	if (a->row->cgroup != b->row->cgroup)
		return COMPARE(a->row->cgroup, b->row->cgroup);
	return a->event != b->event ? COMPARE(a->event, b->event) :
				      COMPARE(a->place->order, b->place->order);
}

static int by_place_then_event(const void *first, const void *second)
{
	const struct count_line *a = first;
	const struct count_line *b = second;
	return a->place != b->place ? COMPARE(a->place->order, b->place->order) :
				      by_event_then_place(a, b);
}

static int by_event_then_largest(const void *first, const void *second)
{
	const struct count_line *a = first;
	const struct count_line *b = second;
	return a->event == b->event && a->value != b->value ? COMPARE(b->value, a->value) :
							      by_event_then_place(a, b);
}

void count_lines_build(const struct ledger *ledger, u64 interval, const metric_list *chosen,
		       count_lines *lines)
{
	struct period period = { ledger, interval, chosen };
	for (u32 i = 0; i < ledger->events->count; i++)
		if (ledger->events->items[i].attr.type != PERF_TYPE_TRACEPOINT)
			vector_push(&period.partners, i);
	vector_each(row, &ledger->rows)
		vector_push(lines, build_line(&period, row));
	vector_deinit(&period.partners);
	if (ledger->aggregation == PER_THREAD)
		vector_sort(lines, by_event_then_largest);
	else if (ledger->aggregation >= PER_CORE)
		vector_sort(lines, by_place_then_event);
	else
		vector_sort(lines, by_event_then_place);
}
