/* The tables of `sched latency` and `sched timehist --summary`, in perf's layout. */
#pragma once

#include "analysis/schedule_totals.h"
#include "base/output.h"

void latency_write(struct output *out, const struct schedule *schedule, const latency_rows *rows);
void latency_write_json(struct output *out, const struct schedule *schedule,
			const latency_rows *rows);
void runtime_summary_write(struct output *out, const struct schedule *schedule,
			   const totals_by_task *by_task);
/* The members "tasks" and "idle", without braces. */
void runtime_summary_write_json(struct output *out, const struct schedule *schedule,
				const totals_by_task *by_task);
