#include "view/sched_tables.h"

#include <math.h>

#include "analysis/amount.h"
#include "base/escape.h"
#include "view/number_text.h"
#include "view/sched_text.h"

#define LATENCY_WIDTH 139
#define SUMMARY_WIDTH 117

static void write_rule(struct output *out, int length)
{
	output_char(out, ' ');
	output_repeat(out, '-', length);
	output_char(out, '\n');
}

static void write_latency_row(struct output *out, const struct schedule *schedule,
			      const struct latency_row *row)
{
	const struct task_totals *totals = &row->totals;
	AUTO_FREE char *suffix = row->task_count > 1 ?
					 text_format(":(%u)", row->task_count) :
					 text_format(":%d", schedule->tasks.items[row->task].tid);
	output_text(out, "  ");
	size_t width = output_printable(out, row->name) + strlen(suffix);
	output_text(out, suffix);
	output_repeat(out, ' ', 22 - (s64)width);
	output_char(out, '|');
	output_milliseconds(out, task_totals_runtime(schedule, totals), 11);
	output_text(out, " ms |");
	output_decimal(out, totals->delays, 9);
	output_text(out, " | avg:");
	output_milliseconds(out, totals->delay_time / MAX(totals->delays, 1), 8);
	output_text(out, " ms | max:");
	output_milliseconds(out, totals->longest_delay, 8);
	output_text(out, " ms | max start: ");
	output_seconds(out, totals->longest_delay_end - totals->longest_delay, 5, false);
	output_text(out, " s | max end: ");
	output_seconds(out, totals->longest_delay_end, 5, false);
	output_text(out, " s\n");
}

static struct amount latency_total(const struct schedule *schedule, const latency_rows *rows)
{
	struct amount total = { 0 };
	vector_each(row, rows)
		amount_add(&total, (struct amount){ row->totals.delays,
						    task_totals_runtime(schedule, &row->totals) });
	return total;
}

void latency_write(struct output *out, const struct schedule *schedule, const latency_rows *rows)
{
	output_char(out, '\n');
	write_rule(out, LATENCY_WIDTH);
	output_format(out, "  %-22s| %-14s| Switches | %-16s| %-16s| %-26s| %s\n", "Task",
		      "  Runtime ms", "Avg delay ms", "Max delay ms", "Max delay start",
		      "Max delay end");
	write_rule(out, LATENCY_WIDTH);
	vector_each(row, rows)
		write_latency_row(out, schedule, row);
	write_rule(out, LATENCY_WIDTH);
	struct amount total = latency_total(schedule, rows);
	output_format(out, "  %-22s|", "TOTAL:");
	output_milliseconds(out, total.weight, 11);
	output_format(out, " ms |%9" PRIu64 " |\n", total.samples);
	write_rule(out, 51);
}

void latency_write_json(struct output *out, const struct schedule *schedule,
			const latency_rows *rows)
{
	output_text(out, "{\"tasks\":[");
	vector_each(row, rows) {
		const struct task_totals *totals = &row->totals;
		output_text(out, row == rows->items ? "\n{" : ",\n{");
		sched_task_write_json(out, schedule, row->task);
		output_json_member(out, "threads", row->task_count);
		output_json_member(out, "runtime_ns", task_totals_runtime(schedule, totals));
		output_json_member(out, "switches", totals->delays);
		output_json_member(out, "delay_ns", totals->delay_time);
		output_json_member(out, "max_delay_ns", totals->longest_delay);
		output_json_member(out, "max_delay_end_ns", totals->longest_delay_end);
		output_char(out, '}');
	}
	struct amount total = latency_total(schedule, rows);
	output_text(out, "\n]");
	output_json_member(out, "runtime_ns", total.weight);
	output_json_member(out, "switches", total.samples);
	output_json_member(out, "unseen_wakeups", schedule->unseen_wakeups);
	output_json_member(out, "lost", schedule->profile->lost);
	output_text(out, "}\n");
}

/* The standard error of the mean, as a share of the mean: what perf calls stddev here. */
static double spread_percent(const struct task_totals *totals)
{
	double count = (double)totals->runs;
	double mean = (double)totals->run_time / count;
	if (totals->runs < 2 || !totals->run_time)
		return 0;
	double variance = fmax(totals->run_squares - count * mean * mean, 0) / (count - 1);
	return 100 * sqrt(variance / count) / mean;
}

static void write_summary_row(struct output *out, const struct schedule *schedule, u32 id,
			      const struct task_totals *totals)
{
	const struct sched_task *parent = &schedule->tasks.items[schedule->tasks.items[id].parent];
	AUTO_OUTPUT struct output label = OUTPUT_IN_MEMORY;
	output_repeat(out, ' ', 30 - (s64)sched_task_write(&label, schedule, id));
	output_format(out, "%s %7d %10" PRIu64, output_contents(&label), parent->pid, totals->runs);
	output_milliseconds(out, totals->run_time, 13);
	output_milliseconds(out, totals->shortest_run, 11);
	output_milliseconds(out, totals->run_time / totals->runs, 12);
	output_milliseconds(out, totals->longest_run, 12);
	output_hundredths(out, spread_percent(totals), 8);
	output_decimal(out, totals->migrations, 12);
	output_char(out, '\n');
}

static const struct task_totals *idle_totals(const struct schedule *schedule,
					     const totals_by_task *by_task, size_t cpu)
{
	u32 id = schedule->idle_tasks.items[cpu];
	return id && id < by_task->count && by_task->items[id].runs ? &by_task->items[id] : NULL;
}

static void write_idle_times(struct output *out, const struct schedule *schedule,
			     const totals_by_task *by_task)
{
	const char *heading = "\nIdle stats:\n";
	for (size_t cpu = 0; cpu < schedule->idle_tasks.count; cpu++) {
		const struct task_totals *idle = idle_totals(schedule, by_task, cpu);
		if (!idle)
			continue;
		output_format(out, "%s    CPU %2zu idle for ", heading, cpu);
		output_milliseconds(out, idle->run_time, 10);
		output_format(
			out, "  msec  (%6.2f%%)\n",
			percent_of(idle->run_time, schedule->last_time - schedule->first_time));
		heading = "";
	}
}

void runtime_summary_write(struct output *out, const struct schedule *schedule,
			   const totals_by_task *by_task)
{
	output_format(out, "\nRuntime summary\n%30s %7s %10s%13s%11s%12s%12s%8s%12s\n", "comm",
		      "parent", "sched-in", "run-time", "min-run", "avg-run", "max-run", "stddev",
		      "migrations");
	output_format(out, "%49s%13s%11s%12s%12s%8s\n", "(count)", "(msec)", "(msec)", "(msec)",
		      "(msec)", "%");
	write_rule(out, SUMMARY_WIDTH - 1);
	struct amount total = { 0 };
	size_t tasks = 0;
	for (size_t id = 1; id < by_task->count; id++) {
		const struct task_totals *totals = &by_task->items[id];
		if (!totals->runs || !schedule->tasks.items[id].tid)
			continue;
		write_summary_row(out, schedule, id, totals);
		amount_add(&total, (struct amount){ totals->runs, totals->run_time });
		tasks++;
	}
	write_idle_times(out, schedule, by_task);
	output_format(
		out,
		"\n    Total number of unique tasks: %zu\nTotal number of context switches: %" PRIu64
		"\n           Total run time (msec): ",
		tasks, total.samples);
	output_milliseconds(out, total.weight, 0);
	output_text(out, "\n    Total scheduling time (msec): ");
	output_milliseconds(out, schedule->last_time - schedule->first_time, 0);
	output_char(out, '\n');
}

void runtime_summary_write_json(struct output *out, const struct schedule *schedule,
				const totals_by_task *by_task)
{
	const char *opening = "\n{";
	output_text(out, "\"tasks\":[");
	for (size_t id = 1; id < by_task->count; id++) {
		const struct task_totals *totals = &by_task->items[id];
		if (!totals->runs || !schedule->tasks.items[id].tid)
			continue;
		output_text(out, opening);
		opening = ",\n{";
		sched_task_write_json(out, schedule, id);
		output_json_member(out, "runs", totals->runs);
		output_json_member(out, "run_ns", totals->run_time);
		output_json_member(out, "min_run_ns", totals->shortest_run);
		output_json_member(out, "max_run_ns", totals->longest_run);
		output_json_member(out, "delay_ns", totals->delay_time);
		output_json_member(out, "sleep_ns", totals->sleep_time);
		output_json_member(out, "migrations", totals->migrations);
		output_char(out, '}');
	}
	output_text(out, "\n],\"idle\":[");
	opening = "";
	for (size_t cpu = 0; cpu < schedule->idle_tasks.count; cpu++) {
		const struct task_totals *idle = idle_totals(schedule, by_task, cpu);
		if (!idle)
			continue;
		output_format(out, "%s{\"cpu\":%zu,\"idle_ns\":%" PRIu64 "}", opening, cpu,
			      idle->run_time);
		opening = ",";
	}
	output_char(out, ']');
}
