#include "view/sched_map.h"

#include "base/escape.h"
#include "view/number_text.h"
#include "view/sched_text.h"

#define LETTERS 26

void sched_map_deinit(struct sched_map *map)
{
	vector_deinit(&map->columns);
	vector_deinit(&map->on_cpu);
	vector_deinit(&map->labels);
	vector_deinit(&map->names);
}

/* A0 to Z0, then A1, and on to Z10 and beyond, so that no two tasks share one. */
static void write_label(struct sched_map *map, const struct schedule *schedule, u32 task)
{
	struct output *out = map->out;
	if (!schedule->tasks.items[task].tid) {
		output_text(out, task ? ". " : "- ");
		return;
	}
	u32 *label = vector_at(&map->labels, task);
	if (!*label)
		*label = ++map->label_count;
	output_char(out, (char)('A' + (*label - 1) % LETTERS));
	output_decimal(out, (*label - 1) / LETTERS, 0);
}

static void choose_columns(struct sched_map *map, const struct schedule *schedule, s32 cpu)
{
	if (map->is_compact) {
		vector_push(&map->columns, cpu);
		return;
	}
	map->columns.count = 0;
	size_t count = schedule_cpu_count(schedule);
	for (int column = 0; (size_t)column < count; column++)
		if (!map->cpus->count || int_vector_contains(map->cpus, column))
			vector_push(&map->columns, column);
}

static void write_line(struct sched_map *map, const struct schedule *schedule,
		       const struct sched_step *step)
{
	struct output *out = map->out;
	output_text(out, "  ");
	vector_each(cpu, &map->columns) {
		u32 on_cpu = *vector_at(&map->on_cpu, *cpu);
		output_char(out, *cpu == step->cpu ? '*' : ' ');
		if (on_cpu)
			write_label(map, schedule, on_cpu - 1);
		output_text(out, on_cpu ? " " : "   ");
	}
	output_seconds(out, step->time, 7, false);
	output_text(out, " secs");
	const struct sched_task *task = &schedule->tasks.items[step->task];
	u32 *shown = vector_at(&map->names, step->task);
	if (task->tid && *shown != task->name) {
		*shown = task->name;
		output_char(out, ' ');
		write_label(map, schedule, step->task);
		output_text(out, " => ");
		output_printable(out, sched_task_name(schedule, step->task));
		output_format(out, ":%d", task->tid);
	}
	output_char(out, '\n');
}

static void write_json(struct sched_map *map, const struct schedule *schedule,
		       const struct sched_step *step)
{
	output_text(map->out, map->lines ? ",\n{" : "\n{");
	if (step->task)
		sched_task_write_json(map->out, schedule, step->task);
	else
		output_text(map->out, "\"name\":null,\"tid\":null,\"pid\":null");
	output_json_member(map->out, "time_ns", step->time);
	output_json_member(map->out, "cpu", step->cpu);
	output_char(map->out, '}');
}

void sched_map_write(struct sched_map *map, const struct schedule *schedule,
		     const struct sched_step *step)
{
	u32 *on_cpu = vector_at(&map->on_cpu, step->cpu);
	if (*on_cpu == 1 + step->task)
		return;
	if (!*on_cpu)
		choose_columns(map, schedule, step->cpu);
	*on_cpu = 1 + step->task;
	if (map->is_json)
		write_json(map, schedule, step);
	else
		write_line(map, schedule, step);
	map->lines++;
}
