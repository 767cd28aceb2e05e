#include "analysis/schedule_totals.h"

#include "base/text.h"

enum latency_key { KEY_AVERAGE, KEY_MAXIMUM, KEY_SWITCHES, KEY_RUNTIME, KEY_PID, KEY_COUNT };

static const char *const key_names[KEY_COUNT] = { "avg", "max", "switch", "runtime", "pid" };

static void add_run(struct task_totals *totals, u64 length)
{
	totals->shortest_run = totals->runs++ ? MIN(totals->shortest_run, length) : length;
	totals->longest_run = MAX(totals->longest_run, length);
	totals->run_time += length;
	totals->run_squares += (double)length * (double)length;
}

static void add_delay(struct task_totals *totals, u64 length, u64 end)
{
	totals->delays++;
	totals->delay_time += length;
	if (length > totals->longest_delay) {
		totals->longest_delay = length;
		totals->longest_delay_end = end;
	}
}

/* As in perf, a task that is first seen as it starts to run has waited for no time. */
static bool ends_delay(const struct sched_step *step)
{
	return step->kind == SCHED_RUN && step->ends_state &&
	       (step->was == TASK_WAITING || step->was == TASK_UNKNOWN);
}

void task_totals_add_step(totals_by_task *by_task, const struct sched_step *step)
{
	struct task_totals *totals = vector_at(by_task, step->task);
	totals->migrations += step->kind == SCHED_MIGRATE;
	if (step->kind == SCHED_RUNTIME)
		totals->counted_runtime += step->value;
	if (!step->ends_state)
		return;
	if (ends_delay(step))
		add_delay(totals, sched_step_length(step), step->time);
	else if (step->was == TASK_RUNNING)
		add_run(totals, sched_step_length(step));
	else if (step->was == TASK_SLEEPING || step->was == TASK_BLOCKED)
		totals->sleep_time += sched_step_length(step);
}

void task_totals_add_step_as_perf(totals_by_task *by_task, const struct sched_step *step)
{
	if (step->kind == SCHED_PERF_DELAY)
		add_delay(vector_at(by_task, step->task), step->value, step->time);
	else if (ends_delay(step))
		vector_at(by_task, step->task)->own_delays += step->was == TASK_WAITING;
	else
		task_totals_add_step(by_task, step);
}

u64 task_totals_runtime(const struct schedule *schedule, const struct task_totals *totals)
{
	return schedule->has_runtime ? totals->counted_runtime : totals->run_time;
}

static enum latency_key key_named(const char *name)
{
	enum latency_key key = 0;
	while (key < KEY_COUNT && !text_equal(key_names[key], name + strspn(name, " ")))
		key++;
	return key;
}

struct error *latency_check_keys(const text_vector *keys)
{
	vector_each(name, keys)
		if (key_named(*name) == KEY_COUNT)
			return error_usage(
				"--sort takes avg, max, switch, runtime and pid, not '%s'", *name);
	return NULL;
}

struct ordering {
	const struct schedule *schedule;
	VECTOR(enum latency_key) keys;
};

static u64 value_of(const struct schedule *schedule, const struct latency_row *row,
		    enum latency_key key)
{
	switch (key) {
	case KEY_AVERAGE:
		return row->totals.delay_time / MAX(row->totals.delays, 1);
	case KEY_MAXIMUM:
		return row->totals.longest_delay;
	case KEY_SWITCHES:
		return row->totals.delays;
	case KEY_RUNTIME:
		return task_totals_runtime(schedule, &row->totals);
	default:
		return (u32)schedule->tasks.items[row->task].tid;
	}
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct ordering *ordering = context;
	vector_each(key, &ordering->keys) {
		u64 a = value_of(ordering->schedule, left, *key);
		u64 b = value_of(ordering->schedule, right, *key);
		if (a != b)
			return COMPARE(b, a);
	}
	return COMPARE(((const struct latency_row *)left)->task,
		       ((const struct latency_row *)right)->task);
}

static void merge(struct task_totals *sum, const struct task_totals *more)
{
	sum->runs += more->runs;
	sum->run_time += more->run_time;
	sum->counted_runtime += more->counted_runtime;
	sum->delays += more->delays;
	sum->delay_time += more->delay_time;
	sum->sleep_time += more->sleep_time;
	if (more->longest_delay > sum->longest_delay) {
		sum->longest_delay = more->longest_delay;
		sum->longest_delay_end = more->longest_delay_end;
	}
}

void latency_list(const struct schedule *schedule, const totals_by_task *by_task, bool merges_names,
		  const text_vector *keys, latency_rows *rows)
{
	CLEANUP(id_map_deinit) struct id_map by_name = { 0 };
	for (size_t id = 1; id < by_task->count; id++) {
		const struct sched_task *task = &schedule->tasks.items[id];
		const struct task_totals *totals = &by_task->items[id];
		if (!task->tid ||
		    !(totals->delays || (schedule->has_switch_records &&
					 !schedule->perf_delays.is_on && totals->runs)))
			continue;
		bool is_new;
		u32 *index = id_map_insert(&by_name, merges_names ? task->name : id, &is_new);
		if (is_new) {
			*index = rows->count;
			vector_push(rows,
				    (struct latency_row){ .task = id,
							  .name = sched_task_name(schedule, id) });
		}
		merge(&rows->items[*index].totals, totals);
		rows->items[*index].task_count++;
	}
	struct ordering ordering = { schedule };
	vector_each(name, keys)
		vector_push(&ordering.keys, key_named(*name));
	for (enum latency_key key = 0; key < KEY_PID; key++)
		vector_push(&ordering.keys, key);
	if (rows->count)
		qsort_r(rows->items, rows->count, sizeof *rows->items, compare_rows, &ordering);
	vector_deinit(&ordering.keys);
}
