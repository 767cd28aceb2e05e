#include "analysis/schedule.h"

#include "base/text.h"
#include "profile/wait_frames.h"

#define MOST_CPUS 8192

static struct sched_task *task_at(struct schedule *schedule, u32 task)
{
	return &schedule->tasks.items[task];
}

static u32 add_task(struct schedule *schedule, s32 tid)
{
	vector_push(&schedule->tasks, (struct sched_task){ tid, .pid = -1, .cpu = -1 });
	return schedule->tasks.count - 1;
}

static inline u32 task_by_tid(struct schedule *schedule, s32 tid, s32 cpu)
{
	u32 *task = tid ? id_map_insert(&schedule->by_tid, (u32)tid, NULL) :
			  vector_at(&schedule->idle_tasks, cpu);
	if (UNLIKELY(!*task))
		*task = add_task(schedule, tid);
	return *task;
}

static void attach_row(struct schedule *schedule, u32 id, u32 row)
{
	struct sched_task *task = task_at(schedule, id);
	const struct thread *thread = &schedule->profile->threads.items[row];
	if (task->thread == row)
		return;
	task->thread = row;
	task->pid = thread->pid;
	task->is_named_by_row = *profile_text(schedule->profile, thread->name) != ':';
	if (task->is_named_by_row || !task->name)
		task->name = thread->name;
}

static u32 task_by_row(struct schedule *schedule, u32 row, s32 cpu)
{
	const struct thread *thread = &schedule->profile->threads.items[row];
	if (thread->tid < 0)
		return 0;
	u32 task = thread->tid ? *vector_at(&schedule->by_identity, thread->identity) : 0;
	if (!task) {
		task = task_by_tid(schedule, thread->tid, cpu);
		*vector_at(&schedule->by_identity, thread->identity) = task;
	}
	attach_row(schedule, task, row);
	return task;
}

/* Inside a pid namespace, tracepoints know a thread by another number than its samples do. */
static u32 current_task(struct schedule *schedule, const struct sample *sample, s32 traced_tid,
			s32 cpu)
{
	s32 tid = schedule->profile->threads.items[sample->thread].tid;
	if (tid <= 0 || traced_tid <= 0)
		return task_by_tid(schedule, traced_tid, cpu);
	u32 task = task_by_row(schedule, sample->thread, cpu);
	if (UNLIKELY(tid != traced_tid))
		*id_map_insert(&schedule->by_tid, (u32)traced_tid, NULL) = task;
	return task;
}

static void name_from_field(struct schedule *schedule, u32 id, const struct tracepoint_field *field,
			    struct bytes raw)
{
	struct sched_task *task = task_at(schedule, id);
	if (task->is_named_by_row)
		return;
	struct bytes name = field_text(field, raw);
	struct string_pool *strings = &schedule->profile->strings;
	if (name.size && !equal_span(name, strings->strings.items[task->name]))
		task->name = string_pool_add_sized(strings, (const char *)name.data, name.size);
}

static void tell(struct schedule *schedule, const struct sched_step *step)
{
	schedule->observe(schedule->context, schedule, step);
}

static void change_state(struct schedule *schedule, struct sched_step *step, enum task_state state)
{
	struct sched_task *task = task_at(schedule, step->task);
	step->ends_state = true;
	step->was = task->state;
	step->was_on = task->cpu;
	step->since = MIN(task->since, step->time);
	task->state = state;
	task->since = step->time;
	tell(schedule, step);
}

/* Records were lost, or it left the recording's reach: how long it ran is not known. */
static void lose_track(struct schedule *schedule, s32 cpu)
{
	u32 *on_cpu = vector_at(&schedule->on_cpu, cpu);
	struct sched_task *task = task_at(schedule, *on_cpu);
	if (task->state == TASK_RUNNING && task->cpu == cpu)
		task->state = TASK_UNKNOWN;
	*on_cpu = 0;
}

static void start_running(struct schedule *schedule, struct sched_step *step)
{
	struct sched_task *task = task_at(schedule, step->task);
	if (task->state == TASK_RUNNING && task->cpu == step->cpu)
		return;
	lose_track(schedule, step->cpu);
	step->kind = SCHED_RUN;
	if (!step->task) {
		tell(schedule, step);
		return;
	}
	if (task->state == TASK_RUNNING)
		task->state = TASK_UNKNOWN;
	schedule->on_cpu.items[step->cpu] = step->task;
	schedule->unseen_wakeups +=
		task->tid && (task->state == TASK_SLEEPING || task->state == TASK_BLOCKED);
	task->last_gap = task->last_stop ? step->time - MIN(task->last_stop, step->time) : 0;
	task->last_delay = task->tid && task->state == TASK_WAITING ?
				   step->time - MIN(task->since, step->time) :
				   0;
	task->is_followed = true;
	change_state(schedule, step, TASK_RUNNING);
	task->cpu = step->cpu;
}

static enum task_state state_of_letter(char letter)
{
	if (letter == 'R' || letter == 'D')
		return letter == 'R' ? TASK_WAITING : TASK_BLOCKED;
	return strchr("XZx", letter) ? TASK_DEAD : TASK_SLEEPING;
}

static void stop_running(struct schedule *schedule, struct sched_step *step)
{
	struct sched_task *task = task_at(schedule, step->task);
	if (task->state != TASK_RUNNING || task->cpu != step->cpu) {
		schedule->gaps += task->tid && task->last_stop;
		lose_track(schedule, step->cpu);
		task->state = TASK_UNKNOWN;
		task->last_gap = task->last_delay = 0;
	}
	*vector_at(&schedule->on_cpu, step->cpu) = 0;
	schedule->switches++;
	step->kind = SCHED_STOP;
	task->cpu = step->cpu;
	task->last_stop = step->time;
	task->is_followed = true;
	change_state(schedule, step, state_of_letter(step->letter));
	task->waker = 0;
}

static void tell_perf_delay(struct schedule *schedule, const struct sched_step *stop, u64 state)
{
	struct sched_step step = { SCHED_PERF_DELAY, stop->time, stop->cpu, stop->other };
	perf_delays_stop(&schedule->perf_delays, stop->task, stop->time, state, stop->letter);
	if (perf_delays_run(&schedule->perf_delays, step.task, step.time, &step.value))
		tell(schedule, &step);
}

static void take_switch(struct schedule *schedule, const struct sched_event *event,
			struct sched_step *step, struct bytes raw)
{
	step->task =
		current_task(schedule, step->sample, (s32)field_number(event->tid, raw), step->cpu);
	step->other = task_by_tid(schedule, (s32)field_number(event->next_tid, raw), step->cpu);
	name_from_field(schedule, step->task, event->name, raw);
	name_from_field(schedule, step->other, event->next_name, raw);
	step->letter = sched_event_state(event, raw);
	if (schedule->perf_delays.is_on)
		tell_perf_delay(schedule, step, field_number(event->value, raw));
	stop_running(schedule, step);
	bool is_followed =
		!schedule->has_switch_records || task_at(schedule, step->other)->is_followed;
	start_running(schedule, &(struct sched_step){ .time = step->time,
						      .cpu = step->cpu,
						      .task = is_followed ? step->other : 0 });
}

static void take_wakeup(struct schedule *schedule, struct sched_step *step)
{
	struct sched_task *task = task_at(schedule, step->task);
	step->kind = SCHED_WAKE;
	/* One wakeup can fire two tracepoints, and older kernels give it to both of its tasks. */
	if (task->state == TASK_WAITING)
		return;
	if (task->state == TASK_RUNNING) {
		tell(schedule, step);
		return;
	}
	task->waker = step->is_in_interrupt ? 0 : step->other;
	if (schedule->has_switch_records && !task->is_followed)
		tell(schedule, step);
	else
		change_state(schedule, step, TASK_WAITING);
}

static void take_tracepoint(struct schedule *schedule, const struct sched_event *event,
			    struct sched_step *step)
{
	struct bytes raw = step->sample->payload ? step->sample->payload->raw : (struct bytes){ 0 };
	if (raw.size < (size_t)event->tid->offset + event->tid->size)
		return;
	if (event->kind == SCHED_EVENT_SWITCH) {
		take_switch(schedule, event, step, raw);
		return;
	}
	step->task = task_by_tid(schedule, (s32)field_number(event->tid, raw), step->cpu);
	step->value = field_number(event->value, raw);
	if (event->kind == SCHED_EVENT_RUNTIME) {
		schedule->has_runtime = true;
		if (schedule->perf_delays.is_on)
			perf_delays_note_runtime(&schedule->perf_delays, step->task, step->time);
		step->kind = SCHED_RUNTIME;
		tell(schedule, step);
		return;
	}
	name_from_field(schedule, step->task, event->name, raw);
	step->other = current_task(schedule, step->sample,
				   (s32)field_number(event->current_tid, raw), step->cpu);
	step->is_in_interrupt = sched_event_is_in_interrupt(event, raw);
	step->kind = SCHED_MIGRATE;
	if (event->kind == SCHED_EVENT_WAKE && schedule->perf_delays.is_on)
		perf_delays_wake(&schedule->perf_delays, step->task, step->time, event->is_waking);
	if (event->kind == SCHED_EVENT_WAKE)
		take_wakeup(schedule, step);
	else
		tell(schedule, step);
}

static enum task_state state_of_stack(const struct profile *profile, u32 stack)
{
	const struct frame *frame = stack_frame(profile, stack);
	/* In a perf.data nothing tells the frames of the states apart until they are named. */
	if (!frame->location_count)
		return profile->origin == ORIGIN_PERF_DATA ? TASK_UNKNOWN : TASK_RUNNING;
	const char *name = function_name(profile, frame_function(profile, frame));
	if (*name != '[')
		return TASK_RUNNING;
	if (text_equal(name, BLOCKED_FRAME_NAME))
		return TASK_SLEEPING;
	return text_equal(name, RUNNABLE_FRAME_NAME) ? TASK_WAITING : TASK_RUNNING;
}

static void take_wall_sample(struct schedule *schedule, struct sched_step *step)
{
	step->kind = SCHED_SEEN;
	step->task = task_by_row(schedule, step->sample->thread, step->cpu);
	struct sched_task *task = task_at(schedule, step->task);
	enum task_state state = state_of_stack(schedule->profile, step->sample->stack);
	if (!task->tid || task->state == TASK_DEAD ||
	    (state == task->state && (state != TASK_RUNNING || task->cpu == step->cpu)))
		return;
	task->is_followed = true;
	change_state(schedule, step, state);
	task->cpu = step->cpu;
}

static void learn_events(struct schedule *schedule)
{
	const event_list *events = &schedule->profile->events;
	if (schedule->wants_perf_delays && !schedule->events.count)
		perf_delays_init(&schedule->perf_delays, &schedule->profile->facts);
	while (schedule->events.count < events->count) {
		const struct event *event = &events->items[schedule->events.count];
		sched_event_init(vector_at(&schedule->events, schedule->events.count), event);
		schedule->has_switch_records |= event->attr.context_switch;
	}
}

static inline struct sched_step step_at(struct schedule *schedule, u64 time, s32 cpu)
{
	if (!schedule->first_time || time < schedule->first_time)
		schedule->first_time = time;
	schedule->last_time = MAX(schedule->last_time, time);
	return (struct sched_step){ .time = time, .cpu = cpu >= 0 && cpu < MOST_CPUS ? cpu : 0 };
}

static struct error *take_samples(struct sink *sink, struct profile *profile,
				  const struct sample *samples, size_t count)
{
	struct schedule *schedule = CONTAINER_OF(sink, struct schedule, sink);
	learn_events(schedule);
	for (const struct sample *sample = samples; sample < samples + count; sample++) {
		const struct sched_event *event = &schedule->events.items[sample->event];
		struct sched_step step = step_at(schedule, sample->time, sample->cpu);
		step.sample = sample;
		if (event->kind == SCHED_EVENT_WALL_CLOCK && !schedule->has_switch_records) {
			take_wall_sample(schedule, &step);
		} else if (event->tid) {
			take_tracepoint(schedule, event, &step);
		} else {
			step.kind = SCHED_OTHER_SAMPLE;
			step.task = task_by_row(schedule, sample->thread, step.cpu);
			tell(schedule, &step);
		}
	}
	return NULL;
}

static void take_fork(struct schedule *schedule, const struct task_event *event)
{
	s32 tid = schedule->profile->threads.items[event->thread].tid;
	if (tid <= 0)
		return;
	u32 parent = task_by_row(schedule, event->other_thread, 0);
	if (!event->is_synthetic)
		id_map_remove(&schedule->by_tid, (u32)tid);
	u32 task = task_by_row(schedule, event->thread, 0);
	task_at(schedule, task)->parent = parent;
	task_at(schedule, task)->is_followed |=
		!event->is_synthetic && schedule->profile->events.items[0].attr.inherit;
}

static void take_switch_record(struct schedule *schedule, const struct task_event *event)
{
	struct sched_step step = step_at(schedule, event->time, event->cpu);
	schedule->has_switch_records = true;
	step.task = task_by_row(schedule, event->thread, step.cpu);
	enum task_state state = task_at(schedule, step.task)->state;
	if (!step.task)
		return;
	if (!event->is_out) {
		start_running(schedule, &step);
	} else if (state == TASK_RUNNING || state == TASK_UNKNOWN) {
		step.letter = event->is_preempted ? 'R' : 'S';
		stop_running(schedule, &step);
		if (!event->other_thread)
			start_running(schedule,
				      &(struct sched_step){ .time = step.time, .cpu = step.cpu });
	}
}

/* A command is running already when its exec turns the events on. */
static void take_name(struct schedule *schedule, const struct task_event *event)
{
	u32 task = task_by_row(schedule, event->thread, 0);
	if (!event->is_exec || !schedule->has_switch_records || schedule->first_time ||
	    !schedule->profile->events.items[0].attr.enable_on_exec)
		return;
	struct sched_step step = step_at(schedule, event->time, event->cpu);
	step.task = task;
	start_running(schedule, &step);
}

/* Events on a thread end with it, before its last switch. */
static void take_exit(struct schedule *schedule, const struct task_event *event)
{
	struct sched_step step = { SCHED_SEEN, event->time, .letter = 'X' };
	step.task = task_by_row(schedule, event->thread, 0);
	struct sched_task *task = task_at(schedule, step.task);
	step.cpu = MAX(task->cpu, 0);
	if (!task->tid || task->state == TASK_UNKNOWN)
		return;
	if (!schedule->switches && !schedule->has_switch_records) {
		change_state(schedule, &step, TASK_DEAD);
	} else if (schedule->has_switch_records && task->state == TASK_RUNNING) {
		stop_running(schedule, &step);
		struct sched_step after = step_at(schedule, step.time, step.cpu);
		start_running(schedule, &after);
	}
}

static struct error *take_task_event(struct sink *sink, struct profile *profile,
				     const struct task_event *event)
{
	struct schedule *schedule = CONTAINER_OF(sink, struct schedule, sink);
	learn_events(schedule);
	if (event->kind == RECORD_SWITCH)
		take_switch_record(schedule, event);
	else if (event->kind == RECORD_FORK && profile->events.count)
		take_fork(schedule, event);
	else if (event->kind == RECORD_EXIT)
		take_exit(schedule, event);
	else if (event->kind == RECORD_COMM && profile->events.count)
		take_name(schedule, event);
	return NULL;
}

void schedule_init(struct schedule *schedule, struct profile *profile, sched_observer *observe,
		   void *context)
{
	*schedule = (struct schedule){
		{ .samples = take_samples, .task_event = take_task_event, .ignores_stacks = true },
		observe,
		context,
		profile
	};
	add_task(schedule, 0);
}

void schedule_deinit(struct schedule *schedule)
{
	vector_each(event, &schedule->events)
		sched_event_deinit(event);
	vector_deinit(&schedule->events);
	vector_deinit(&schedule->tasks);
	vector_deinit(&schedule->on_cpu);
	vector_deinit(&schedule->idle_tasks);
	vector_deinit(&schedule->by_identity);
	id_map_deinit(&schedule->by_tid);
	perf_delays_deinit(&schedule->perf_delays);
}

void schedule_finish(struct schedule *schedule)
{
	for (size_t id = 1; id < schedule->tasks.count; id++) {
		const struct sched_task *task = task_at(schedule, id);
		struct sched_step step = { SCHED_END, schedule->last_time, MAX(task->cpu, 0), id };
		if (task->state != TASK_UNKNOWN && task->state != TASK_DEAD)
			change_state(schedule, &step, TASK_UNKNOWN);
	}
}

size_t schedule_cpu_count(const struct schedule *schedule)
{
	const char *fact = facts_get(&schedule->profile->facts, FACT_CPUS_AVAILABLE);
	u64 count = 0;
	if (!fact || !parse_unsigned(fact, &count) || count > MOST_CPUS)
		count = 0;
	return MAX(count, schedule->on_cpu.count);
}
