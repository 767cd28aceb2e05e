#include "waiting/wait_sink.h"

#include "base/sort.h"
#include "profile/copier.h"
#include "profile/wait_frames.h"
#include "waiting/waiter.h"

struct held {
	bool is_sample;
	union {
		struct sample sample; /* owns its payload */
		struct task_event task;
	};
};

struct wait_sink {
	struct sink sink;
	struct sink *next;
	const struct wait_plan *plan;
	VECTOR(struct waiter *) waiters;
	struct pointer_map by_tid;

	VECTOR(struct held) held;
	VECTOR(struct sample) settled, run;
	VECTOR(struct keyed) order; /* of `settled` */

	u32 state_frames[TICK_KIND_COUNT];
	u32 no_stack;
	struct id_map state_stacks;
};

static struct wait_sink *waits_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct wait_sink, sink);
}

/* NULL for the idle task. */
static struct waiter *waiter_of(struct wait_sink *waits, const struct profile *profile, u32 row)
{
	s32 tid = profile->threads.items[row].tid;
	if (tid <= 0)
		return NULL;
	void **slot = pointer_map_insert(&waits->by_tid, tid, NULL);
	struct waiter *waiter = *slot;
	if (!waiter) {
		const struct wait_plan *plan = waits->plan;
		*slot = waiter = NEW(struct waiter);
		/* From an arbitrary phase, many short threads add up to their true total. */
		*waiter = (struct waiter){ plan->period, plan->is_wall && !plan->sees_kernel,
					   (hash_u64(tid) >> 32) % plan->period, .cpu = -1 };
		vector_push(&waits->waiters, waiter);
	}
	waiter->thread = row;
	return waiter;
}

static const struct payload *copy_payload(const struct payload *payload)
{
	size_t branches_size = payload->branch_count * sizeof(struct branch);
	u8 *room = allocate_zeroed(1, sizeof *payload + branches_size + payload->raw.size);
	struct payload *copy = memcpy(room, payload, sizeof *payload);
	if (branches_size)
		copy->branches = memcpy(room + sizeof *payload, payload->branches, branches_size);
	if (payload->raw.size)
		copy->raw.data = memcpy(room + sizeof *payload + branches_size, payload->raw.data,
					payload->raw.size);
	return copy;
}

static struct error *take_samples(struct sink *sink, struct profile *profile,
				  const struct sample *samples, size_t count)
{
	struct wait_sink *waits = waits_of(sink);
	profile_withdraw(profile, samples, count);
	for (const struct sample *sample = samples; sample < samples + count; sample++) {
		bool is_evidence = sample->event == waits->plan->event && !sample->weight;
		struct waiter *waiter = waiter_of(waits, profile, sample->thread);
		bool is_surplus = false;
		if (is_evidence && waiter)
			waiter_note_wait_stack(waiter, sample->stack);
		else if (waiter && sample->event == 0 && !sample->payload)
			is_surplus = !waiter_note_cpu_sample(waiter, sample->stack, sample->time);
		if (is_evidence || (is_surplus && waits->plan->is_wall))
			continue;
		vector_push(&waits->held, (struct held){ true, .sample = *sample });
		if (sample->payload)
			vector_last(&waits->held)->sample.payload = copy_payload(sample->payload);
	}
	return NULL;
}

static u32 add_frame(struct profile *profile, const char *name, struct frame frame)
{
	struct function function = { string_pool_add(&profile->strings, name), frame.image,
				     frame.kind, .is_named = frame.image != 0 };
	struct location location = { profile_add_function(profile, function) };
	frame.symbol_offset = NO_SYMBOL_OFFSET;
	return profile_add_frame(profile, frame, &location, 1);
}

static u32 stack_of_tick(struct wait_sink *waits, struct profile *profile, const struct tick *tick)
{
	static const char *const names[] = { BLOCKED_FRAME_NAME, RUNNABLE_FRAME_NAME,
					     IN_KERNEL_FRAME_NAME };
	u32 *frame = &waits->state_frames[tick->kind];
	if (!*frame) {
		u32 image = profile_add_image(profile, IMAGE_GENERATED, WAIT_IMAGE_NAME,
					      &(struct build_id){ 0 });
		*frame = add_frame(profile, names[tick->kind],
				   (struct frame){ 1 + tick->kind, image,
						   .kind = tick->kind == TICK_IN_KERNEL ?
								   CODE_KERNEL :
								   CODE_NATIVE });
	}
	if (!profile->totals.items[waits->plan->event].has_stacks)
		return profile_intern_stack(profile, &waits->state_stacks, 0, *frame);
	if (!tick->stack && !waits->no_stack)
		waits->no_stack = profile_add_stack(
			profile, 0,
			add_frame(profile, "[truncated]",
				  (struct frame){ TRUNCATED_NOT_SAMPLED, .kind = CODE_TRUNCATED }));
	return profile_intern_stack(profile, &waits->state_stacks,
				    tick->stack ? tick->stack : waits->no_stack, *frame);
}

static void forget(struct wait_sink *waits, const struct profile *profile, struct waiter *waiter)
{
	s32 tid = profile->threads.items[waiter->thread].tid;
	void *const *listed = pointer_map_find(&waits->by_tid, tid);
	if (listed && *listed == waiter)
		pointer_map_remove(&waits->by_tid, tid);
	waiter_deinit(waiter);
	free(waiter);
}

static void settle_waiters(struct wait_sink *waits, struct profile *profile, u64 horizon, u64 now)
{
	size_t kept = 0;
	waits->settled.count = waits->order.count = 0;
	vector_each(slot, &waits->waiters) {
		struct waiter *waiter = *slot;
		size_t count = waiter_settle(waiter, horizon, now);
		for (size_t i = 0; i < count; i++) {
			const struct tick *tick = &waiter->ticks.items[i];
			vector_push(&waits->order,
				    (struct keyed){ tick->time, waits->settled.count });
			vector_push(&waits->settled,
				    (struct sample){ tick->time, waiter->period, waiter->thread,
						     stack_of_tick(waits, profile, tick),
						     waiter->cpu, waits->plan->event });
		}
		waiter_remove_ticks(waiter, count);
		if (waiter->state == WAITER_EXITED && waiter->since <= horizon)
			forget(waits, profile, waiter);
		else
			waits->waiters.items[kept++] = waiter;
	}
	waits->waiters.count = kept;
	sort_keyed(waits->order.items, waits->order.count);
}

static struct error *deliver_run(struct wait_sink *waits, struct profile *profile)
{
	struct error *error =
		profile_deliver(profile, waits->next, waits->run.items, waits->run.count);
	vector_each(sample, &waits->run)
		free((void *)sample->payload);
	waits->run.count = 0;
	return error;
}

static void add_ticks_to_run(struct wait_sink *waits, size_t *taken, u64 until)
{
	for (; *taken < waits->order.count && waits->order.items[*taken].key <= until; ++*taken)
		vector_push(&waits->run, waits->settled.items[waits->order.items[*taken].value]);
}

/* Merges the ticks with what was held, and gives out all up to the horizon. */
static struct error *release(struct wait_sink *waits, struct profile *profile, u64 horizon)
{
	struct error *error = NULL;
	size_t ticks = 0;
	size_t count = 0;
	for (; !error && count < waits->held.count; count++) {
		const struct held *held = &waits->held.items[count];
		u64 time = held->is_sample ? held->sample.time : held->task.time;
		if (time > horizon)
			break;
		add_ticks_to_run(waits, &ticks, time);
		if (held->is_sample) {
			vector_push(&waits->run, held->sample);
			continue;
		}
		error = deliver_run(waits, profile);
		if (!error && waits->next->task_event && !waits->next->is_done)
			error = waits->next->task_event(waits->next, profile, &held->task);
	}
	waits->held.count -= count;
	if (count)
		memmove(waits->held.items, waits->held.items + count,
			waits->held.count * sizeof(struct held));
	TRY(error);
	add_ticks_to_run(waits, &ticks, UINT64_MAX);
	error = deliver_run(waits, profile);
	waits->sink.is_done = waits->next->is_done;
	return error;
}

static void follow_thread(struct wait_sink *waits, const struct profile *profile,
			  const struct task_event *event)
{
	/* A thread that execs may take over the id of one that has just exited. */
	if (event->kind == RECORD_FORK || event->is_exec) {
		s32 tid = profile->threads.items[event->thread].tid;
		void *const *earlier = pointer_map_find(&waits->by_tid, tid);
		if (earlier && ((const struct waiter *)*earlier)->state == WAITER_EXITED)
			pointer_map_remove(&waits->by_tid, tid);
	}
	struct waiter *waiter = waiter_of(waits, profile, event->thread);
	if (!waiter)
		return;
	if (event->kind == RECORD_SWITCH) {
		if (event->is_out)
			waiter_switch(waiter,
				      event->is_preempted ? WAITER_PREEMPTED : WAITER_BLOCKED,
				      event->time);
		else if (event->is_preempted)
			waiter_lose_sight(waiter);
		else
			waiter_switch(waiter, WAITER_RUNNING, event->time);
		if (event->is_out || !event->is_preempted)
			waiter->cpu = event->cpu;
	} else if (event->kind == RECORD_EXIT) {
		waiter_switch(waiter, WAITER_EXITED, event->time);
	} else if (event->kind == RECORD_RUN_DELAY) {
		waiter_note_run_delay(waiter, event->count, event->time);
	}
}

static struct error *take_task_event(struct sink *sink, struct profile *profile,
				     const struct task_event *event)
{
	struct wait_sink *waits = waits_of(sink);
	if (event->kind == RECORD_MOMENT) {
		u64 horizon = event->time - MIN(event->time, event->count);
		settle_waiters(waits, profile, horizon, event->time);
		return release(waits, profile, event->count ? horizon : UINT64_MAX);
	}
	follow_thread(waits, profile, event);
	if (event->kind != RECORD_RUN_DELAY &&
	    (event->kind != RECORD_SWITCH || waits->plan->keeps_switches))
		vector_push(&waits->held, (struct held){ false, .task = *event });
	return NULL;
}

static struct error *pass_tick(struct sink *sink, struct profile *profile)
{
	struct sink *next = waits_of(sink)->next;
	struct error *error = next->tick ? next->tick(next, profile) : NULL;
	sink->is_done = next->is_done;
	sink->wants_renewal = next->wants_renewal;
	next->wants_renewal = false;
	return error;
}

static void copy_stack(void *copier, u32 *stack)
{
	*stack = profile_copy_stack(copier, *stack);
}

static void copy_held(struct profile_copier *copier, struct held *held)
{
	if (!held->is_sample) {
		held->task.thread = profile_copy_thread(copier, held->task.thread);
		held->task.other_thread = profile_copy_thread(copier, held->task.other_thread);
		held->task.image = profile_copy_image(copier, held->task.image);
		return;
	}
	held->sample.thread = profile_copy_thread(copier, held->sample.thread);
	copy_stack(copier, &held->sample.stack);
	const struct payload *payload = held->sample.payload;
	for (size_t i = 0; payload && i < payload->branch_count; i++) {
		struct branch *branch = (struct branch *)&payload->branches[i];
		branch->from_frame = profile_copy_frame(copier, branch->from_frame);
		branch->to_frame = profile_copy_frame(copier, branch->to_frame);
	}
}

static struct error *renew(struct sink *sink, struct profile_copier *copier)
{
	struct wait_sink *waits = waits_of(sink);
	vector_each(waiter, &waits->waiters) {
		(*waiter)->thread = profile_copy_thread(copier, (*waiter)->thread);
		waiter_each_stack(*waiter, copy_stack, copier);
	}
	vector_each(held, &waits->held)
		copy_held(copier, held);
	memset(waits->state_frames, 0, sizeof waits->state_frames);
	waits->no_stack = 0;
	id_map_clear(&waits->state_stacks);
	return waits->next->renewed(waits->next, copier);
}

struct sink *wait_sink_create(const struct wait_plan *plan, struct sink *next)
{
	struct wait_sink *waits = NEW(struct wait_sink);
	waits->plan = plan;
	waits->next = next;
	waits->sink = (struct sink){
		.samples = take_samples,
		.task_event = take_task_event,
		.tick = pass_tick,
		.renewed = renew,
		.needs_names = next->needs_names,
		.ignores_stacks = next->ignores_stacks,
	};
	return &waits->sink;
}

void wait_sink_destroy(struct sink *sink)
{
	struct wait_sink *waits = waits_of(sink);
	vector_each(waiter, &waits->waiters) {
		waiter_deinit(*waiter);
		free(*waiter);
	}
	vector_each(held, &waits->held)
		if (held->is_sample)
			free((void *)held->sample.payload);
	vector_deinit(&waits->waiters);
	pointer_map_deinit(&waits->by_tid);
	vector_deinit(&waits->held);
	vector_deinit(&waits->settled);
	vector_deinit(&waits->run);
	vector_deinit(&waits->order);
	id_map_deinit(&waits->state_stacks);
	free(waits);
}
