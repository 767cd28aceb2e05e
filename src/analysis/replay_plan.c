#include "analysis/replay_plan.h"

void replay_plan_deinit(struct replay_plan *plan)
{
	vector_each(task, &plan->tasks)
		vector_deinit(&task->actions);
	vector_deinit(&plan->tasks);
}

static void add(struct replay_plan *plan, u32 task, enum replay_verb verb, u64 value)
{
	struct replay_task *planned = vector_at(&plan->tasks, task);
	vector_push(&planned->actions, (struct replay_action){ verb, value });
}

static void add_span(struct replay_plan *plan, u32 task, enum replay_verb verb, u64 from, u64 to)
{
	struct replay_task *planned = vector_at(&plan->tasks, task);
	from = MAX(from, MAX(planned->planned_until, plan->start));
	if (to <= from)
		return;
	if (!planned->actions.count && from > plan->start)
		add(plan, task, REPLAY_SLEEP, from - plan->start);
	planned->planned_until = to;
	add(plan, task, verb, to - from);
	plan->runs += verb == REPLAY_RUN;
	plan->sleeps += verb == REPLAY_SLEEP;
	plan->cpu_time += verb == REPLAY_RUN ? to - from : 0;
}

void replay_plan_add_step(struct replay_plan *plan, const struct schedule *schedule,
			  const struct sched_step *step, bool has_waker)
{
	if (!step->ends_state || !schedule->tasks.items[step->task].tid)
		return;
	plan->start = plan->end ? plan->start : step->time;
	plan->end = MAX(plan->end, step->time);
	const struct sched_task *waker = &schedule->tasks.items[step->other];
	if (step->was == TASK_RUNNING) {
		add_span(plan, step->task, REPLAY_RUN, step->since, step->time);
	} else if (step->kind == SCHED_WAKE && has_waker && !step->is_in_interrupt && waker->tid &&
		   waker->state == TASK_RUNNING) {
		add_span(plan, step->other, REPLAY_RUN, waker->since, step->time);
		add(plan, step->other, REPLAY_WAKE, plan->wakeups);
		add(plan, step->task, REPLAY_AWAIT, plan->wakeups++);
	} else if (step->kind != SCHED_END &&
		   (step->was == TASK_SLEEPING || step->was == TASK_BLOCKED)) {
		add_span(plan, step->task, REPLAY_SLEEP, step->since, step->time);
	}
}

size_t replay_plan_thread_count(const struct replay_plan *plan)
{
	size_t count = 0;
	vector_each(task, &plan->tasks)
		count += task->actions.count > 0;
	return count;
}
