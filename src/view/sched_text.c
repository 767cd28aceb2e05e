#include "view/sched_text.h"

#include "base/escape.h"
#include "view/number_text.h"

void output_milliseconds(struct output *out, u64 nanoseconds, int width)
{
	u64 microseconds = (nanoseconds + NS_PER_US / 2) / NS_PER_US;
	output_decimal(out, microseconds / 1000, MAX(width - 4, 0));
	output_char(out, '.');
	output_zero_padded(out, microseconds % 1000, 3);
}

size_t sched_task_write(struct output *out, const struct schedule *schedule, u32 id)
{
	const struct sched_task *task = &schedule->tasks.items[id];
	if (!task->tid)
		return output_printable(out, id ? "<idle>" : "<other>");
	size_t width = output_printable(out, sched_task_name(schedule, id));
	u64 start = out->written + out->size;
	output_char(out, '[');
	output_signed(out, task->tid, 0);
	if (task->pid > 0 && task->pid != task->tid) {
		output_char(out, '/');
		output_decimal(out, task->pid, 0);
	}
	output_char(out, ']');
	return width + (size_t)(out->written + out->size - start);
}

void sched_task_write_json(struct output *out, const struct schedule *schedule, u32 id)
{
	const struct sched_task *task = &schedule->tasks.items[id];
	output_text(out, "\"name\":");
	output_json_string(out, task->tid ? sched_task_name(schedule, id) : "<idle>");
	output_text(out, ",\"tid\":");
	output_signed(out, task->tid, 0);
	if (task->pid >= 0 || !task->tid)
		output_json_member(out, "pid", MAX(task->pid, 0));
	else
		output_text(out, ",\"pid\":null");
}

void output_json_member(struct output *out, const char *name, u64 value)
{
	output_text(out, ",\"");
	output_text(out, name);
	output_text(out, "\":");
	output_decimal(out, value, 0);
}
