/* What the views of `sched` and `timechart` share. */
#pragma once

#include "analysis/schedule.h"
#include "base/output.h"

/* With three decimals, right-aligned in `width` columns. */
void output_milliseconds(struct output *out, u64 nanoseconds, int width);
/* "name[tid]", "name[tid/pid]" or "<idle>". Returns its width. */
size_t sched_task_write(struct output *out, const struct schedule *schedule, u32 id);
/* Its members, without braces: "name", "tid" and "pid", which may be null. */
void sched_task_write_json(struct output *out, const struct schedule *schedule, u32 id);
/* `,"name":value` */
void output_json_member(struct output *out, const char *name, u64 value);
