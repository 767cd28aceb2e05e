#include "view/sched_history.h"

#include "base/escape.h"
#include "base/text.h"
#include "view/number_text.h"
#include "view/sched_text.h"

#define NAME_WIDTH 30
#define TIME_WIDTH 11

static void write_heading(struct sched_history *history, const struct schedule *schedule)
{
	struct output *out = history->out;
	const char *state = history->options->shows_state ? "  state" : "";
	history->cpu_count = history->options->shows_cpus ? schedule_cpu_count(schedule) : 0;
	int gap = (int)history->cpu_count + (history->cpu_count > 0);
	output_format(out, "%15s %6s  ", "time", "cpu");
	for (size_t cpu = 0; cpu < history->cpu_count; cpu++)
		output_hex(out, cpu % 16, 1);
	output_format(out, "%s%-30s  wait time  sch delay   run time%s\n", gap ? " " : "",
		      "task name", state);
	output_format(out, "%*s%-30s     (msec)     (msec)     (msec)\n", 24 + gap, "",
		      "[tid/pid]");
	output_format(
		out,
		"--------------- ------  %*s------------------------------  ---------  ---------  ---------%s\n",
		gap, "", *state ? "  -----" : "");
}

static void write_start(const struct sched_history *history, const struct schedule *schedule,
			const struct sched_step *step, u32 task, char mark)
{
	struct output *out = history->out;
	output_seconds(out, step->time, 8, false);
	output_text(out, " [");
	output_zero_padded(out, step->cpu, 4);
	output_text(out, "]  ");
	for (size_t cpu = 0; history->cpu_count && cpu <= history->cpu_count; cpu++)
		output_char(out, (char)(cpu == (size_t)step->cpu ? mark : ' '));
	output_repeat(out, ' ', NAME_WIDTH - (s64)sched_task_write(out, schedule, task));
}

/* Every stack begins with these, so they say nothing. */
static bool is_scheduler(const char *name)
{
	return text_equal(name, "__schedule") || text_equal(name, "schedule") ||
	       text_starts_with(name, "perf_trace_") || text_starts_with(name, "__traceiter_");
}

static void write_stack(const struct sched_history *history, const struct profile *profile,
			const struct sample *sample)
{
	struct output *out = history->out;
	bool is_json = history->options->is_json;
	if (!history->options->shows_stacks || !sample ||
	    !profile->totals.items[sample->event].has_stacks)
		return;
	u64 count = 0;
	output_text(out, is_json ? ",\"stack\":[" : "    ");
	for (u32 stack = sample->stack; stack && count < history->options->stack_depth;
	     stack = profile->stacks.items[stack].parent) {
		const struct frame *frame = stack_frame(profile, stack);
		for (size_t i = 0;
		     i < frame->location_count && count < history->options->stack_depth; i++) {
			const char *name =
				function_name(profile, frame_locations(profile, frame)[i].function);
			if (!count && frame->kind == CODE_KERNEL && is_scheduler(name))
				continue;
			if (count++)
				output_text(out, is_json ? "," : " <- ");
			if (is_json)
				output_json_string(out, name);
			else
				output_printable(out, name);
		}
	}
	output_text(out, is_json ? "]" : "");
}

static void write_stop(const struct sched_history *history, const struct schedule *schedule,
		       const struct sched_step *step)
{
	struct output *out = history->out;
	const struct sched_task *task = &schedule->tasks.items[step->task];
	write_start(history, schedule, step, step->task, task->tid ? 's' : 'i');
	output_milliseconds(out, task->last_gap, TIME_WIDTH);
	output_milliseconds(out, task->last_delay, TIME_WIDTH);
	output_milliseconds(out, sched_step_length(step), TIME_WIDTH);
	if (history->options->shows_state) {
		output_repeat(out, ' ', 6);
		output_char(out, (char)(task->tid ? step->letter : 'I'));
	}
	if (history->options->shows_next && step->other) {
		output_text(out, "  next: ");
		sched_task_write(out, schedule, step->other);
	}
}

static void write_nudge(const struct sched_history *history, const struct schedule *schedule,
			const struct sched_step *step)
{
	struct output *out = history->out;
	bool is_wake = step->kind == SCHED_WAKE;
	write_start(history, schedule, step, step->other, is_wake ? ' ' : 'm');
	output_repeat(out, ' ', 3 * TIME_WIDTH + 2 + (history->options->shows_state ? 7 : 0));
	output_text(out, is_wake ? "awakened: " : "migrated: ");
	sched_task_write(out, schedule, step->task);
	if (!is_wake)
		output_format(out, " to cpu %d", (int)step->value);
	if (step->is_in_interrupt)
		output_text(out, " (in an interrupt)");
}

static void write_task_member(struct output *out, const struct schedule *schedule, const char *name,
			      u32 task)
{
	if (!task)
		return;
	output_format(out, ",\"%s\":{", name);
	sched_task_write_json(out, schedule, task);
	output_char(out, '}');
}

static void write_json(const struct sched_history *history, const struct schedule *schedule,
		       const struct sched_step *step)
{
	struct output *out = history->out;
	const struct sched_task *task = &schedule->tasks.items[step->task];
	output_text(out, history->lines ? ",\n{\"kind\":" : "\n{\"kind\":");
	output_text(out, step->kind == SCHED_STOP ? "\"switch\"," :
			 step->kind == SCHED_WAKE ? "\"wakeup\"," :
						    "\"migration\",");
	sched_task_write_json(out, schedule, step->task);
	output_json_member(out, "time_ns", step->time);
	output_json_member(out, "cpu", step->cpu);
	if (step->kind != SCHED_STOP) {
		output_json_member(out, "to_cpu", (u32)step->value);
		write_task_member(out, schedule, "by", step->is_in_interrupt ? 0 : step->other);
		return;
	}
	output_json_member(out, "wait_ns", task->last_gap);
	output_json_member(out, "delay_ns", task->last_delay);
	output_json_member(out, "run_ns", sched_step_length(step));
	output_text(out, ",\"state\":");
	output_json_string(out, (const char[]){ step->letter, '\0' });
	write_task_member(out, schedule, "waker", task->waker);
	write_task_member(out, schedule, "next", step->other);
}

void sched_history_write(struct sched_history *history, const struct schedule *schedule,
			 const struct sched_step *step)
{
	const struct history_options *options = history->options;
	if (step->kind != SCHED_STOP && !(step->kind == SCHED_WAKE && options->shows_wakeups) &&
	    !(step->kind == SCHED_MIGRATE && options->shows_migrations))
		return;
	if (!history->lines && !options->is_json)
		write_heading(history, schedule);
	if (options->is_json)
		write_json(history, schedule, step);
	else if (step->kind == SCHED_STOP)
		write_stop(history, schedule, step);
	else
		write_nudge(history, schedule, step);
	write_stack(history, schedule->profile, step->sample);
	output_char(history->out, options->is_json ? '}' : '\n');
	history->lines++;
}
