#include "waiting/waiter.h"

#include "base/sort.h"
#include "waiting/watched.h"

#define SHORTEST_CLASS (16 * NS_PER_US)
/* An older stack of the same class gives way to one that comes before the tick is settled. */
#define FRESH_TIME (200 * NS_PER_MS)
/* In periods: rounding may be made up for later, but not an error that builds up. */
#define MOST_CARRIED 4

void waiter_deinit(struct waiter *waiter)
{
	vector_deinit(&waiter->ticks);
}

static u8 class_of(u64 length)
{
	u8 length_class = 0;
	for (length /= SHORTEST_CLASS; length && length_class < WAIT_CLASSES - 1; length /= 4)
		length_class++;
	return length_class;
}

static void count_waiting(struct waiter *waiter, u64 until, u64 now, u64 end)
{
	struct tick tick = { waiter->counted_until - waiter->carry + waiter->period, end,
			     waiter->own_stack, .length_class = class_of(now - waiter->since) };
	tick.kind = waiter->state == WAITER_BLOCKED ? TICK_BLOCKED : TICK_RUNNABLE;
	tick.is_estimate = !tick.stack;
	if (!tick.stack && tick.kind == TICK_RUNNABLE)
		tick.stack = now - waiter->preempted_time < FRESH_TIME ? waiter->last_preempted :
									 waiter->last_running;
	else if (!tick.stack && now - waiter->class_times[tick.length_class] < FRESH_TIME)
		tick.stack = waiter->class_stacks[tick.length_class];
	for (waiter->carry += until - waiter->counted_until; waiter->carry >= waiter->period;
	     waiter->carry -= waiter->period) {
		vector_push(&waiter->ticks, tick);
		tick.time += waiter->period;
		if (now - waiter->since < LONG_WAIT)
			waiter->models[waiter->models_kept++ % MODEL_TICKS] =
				(struct model_tick){ tick.stack, tick.kind, tick.length_class };
	}
}

static void count_unseen(struct waiter *waiter, u64 until)
{
	const s64 period = (s64)waiter->period;
	waiter->unseen += (s64)(until - waiter->counted_until);
	for (; waiter->unseen >= period; waiter->unseen -= period) {
		u64 time =
			until - MIN((u64)(waiter->unseen - period), until - waiter->counted_until);
		u64 choices = MAX(MIN(waiter->models_kept, MODEL_TICKS), 1);
		struct model_tick model = waiter->models[waiter->models_used++ % choices];
		vector_push(&waiter->ticks,
			    (struct tick){ time, time, model.stack, model.kind, model.length_class,
					   .is_estimate = true });
		if (model.kind == TICK_RUNNABLE)
			waiter->woken_time -= period;
	}
}

/* What was estimated after `time` is known now. */
static void take_back_estimates(struct waiter *waiter, u64 time)
{
	time = MAX(MAX(time, waiter->since), waiter->settled_until);
	if (time >= waiter->counted_until)
		return;
	for (; waiter->ticks.count && vector_last(&waiter->ticks)->time > time;
	     waiter->ticks.count--)
		waiter->unseen += (s64)waiter->period;
	waiter->unseen -= (s64)(waiter->counted_until - time);
	waiter->counted_until = time;
}

/* One period may be only a sample that is yet to come. */
static void count_running(struct waiter *waiter, u64 until)
{
	const s64 period = (s64)waiter->period;
	waiter->unsampled += (s64)(until - waiter->counted_until);
	for (; waiter->counts_kernel_time && waiter->unsampled >= 2 * period;
	     waiter->unsampled -= period) {
		u64 time =
			MAX(until - (u64)(waiter->unsampled - 2 * period), waiter->counted_until);
		vector_push(&waiter->ticks, (struct tick){ time, .kind = TICK_IN_KERNEL });
	}
}

static void count_until(struct waiter *waiter, u64 until, u64 now, u64 end)
{
	if (until <= waiter->counted_until)
		return;
	if (waiter->state == WAITER_BLOCKED || waiter->state == WAITER_PREEMPTED)
		count_waiting(waiter, until, now, end);
	else if (waiter->state == WAITER_RUNNING)
		count_running(waiter, until);
	else if (waiter->state == WAITER_OUT_OF_SIGHT)
		count_unseen(waiter, until);
	waiter->counted_until = until;
}

static void end_wait(struct waiter *waiter, u64 time)
{
	if (waiter->state == WAITER_PREEMPTED) {
		waiter->woken_time -= (s64)(time - waiter->since);
		if (waiter->own_stack) {
			waiter->last_preempted = waiter->own_stack;
			waiter->preempted_time = time;
		}
	} else if (waiter->state == WAITER_BLOCKED && waiter->own_stack) {
		u8 length_class = class_of(time - waiter->since);
		waiter->class_stacks[length_class] = waiter->last_blocked = waiter->own_stack;
		waiter->class_times[length_class] = time;
	}
}

void waiter_switch(struct waiter *waiter, enum waiter_state state, u64 time)
{
	if (waiter->state == WAITER_EXITED)
		return;
	bool was_out_of_sight = waiter->state == WAITER_OUT_OF_SIGHT;
	if (was_out_of_sight)
		take_back_estimates(waiter, time);
	time = MAX(time, waiter->counted_until);
	/* Any other pair means that records were lost, and the time between them is left out. */
	bool was_running = waiter->state == WAITER_RUNNING;
	if (was_out_of_sight || was_running != (state == WAITER_RUNNING)) {
		count_until(waiter, time, time, time);
		end_wait(waiter, time);
	}
	waiter->state = state;
	waiter->since = waiter->counted_until = time;
	waiter->own_stack = waiter->next_stack;
	waiter->next_stack = 0;
}

void waiter_lose_sight(struct waiter *waiter)
{
	if (waiter->state == WAITER_UNSEEN || waiter->state == WAITER_EXITED)
		return;
	waiter->state = WAITER_OUT_OF_SIGHT;
	waiter->since = waiter->counted_until;
	waiter->next_stack = 0;
}

void waiter_note_wait_stack(struct waiter *waiter, u32 stack)
{
	if (waiter->state == WAITER_OUT_OF_SIGHT)
		return;
	*(waiter->state == WAITER_BLOCKED ? &waiter->own_stack : &waiter->next_stack) = stack;
}

bool waiter_note_cpu_sample(struct waiter *waiter, u32 stack, u64 time)
{
	const s64 period = (s64)waiter->period;
	if (waiter->state == WAITER_OUT_OF_SIGHT) {
		waiter->last_running = stack;
		waiter->unseen = MAX(waiter->unseen - period, -MOST_CARRIED * period);
		count_until(waiter, time, time, time);
		return true;
	}
	if (waiter->state != WAITER_RUNNING) {
		waiter_switch(waiter, WAITER_RUNNING, time);
		waiter->unsampled = MAX(waiter->unsampled, 0);
	}
	waiter->last_running = stack;
	waiter->unsampled -= period;
	count_until(waiter, time, time, time);
	if (waiter->unsampled >= -MOST_CARRIED * period || waiter->state == WAITER_EXITED)
		return true;
	waiter->unsampled += period;
	return false;
}

/*
 * The run delay that preemption does not explain was spent between a wakeup and the switch that
 * followed it, so it goes to the ticks that are nearest to the ends of their waits.
 */
static void find_woken_ticks(struct waiter *waiter)
{
	const s64 period = (s64)waiter->period;
	AUTO_VECTOR VECTOR(struct keyed) nearest = { 0 };
	vector_each(tick, &waiter->ticks)
		if (tick->kind == TICK_BLOCKED && tick->end > waiter->run_delay_time &&
		    tick->end - tick->time <= (u64)waiter->woken_time)
			vector_push(&nearest, (struct keyed){ tick->end - tick->time,
							      tick - waiter->ticks.items });
	sort_keyed(nearest.items, nearest.count);
	for (size_t i = 0; i < nearest.count && waiter->woken_time >= period / 2; i++) {
		struct tick *tick = &waiter->ticks.items[nearest.items[i].value];
		tick->kind = TICK_RUNNABLE;
		/* The delay made the wait longer than its like. */
		if (tick->is_estimate && waiter->last_blocked)
			tick->stack = waiter->last_blocked;
		waiter->woken_time -= period;
	}
}

void waiter_note_run_delay(struct waiter *waiter, u64 total, u64 time)
{
	const s64 period = (s64)waiter->period;
	if (waiter->state == WAITER_OUT_OF_SIGHT)
		count_until(waiter, time, time, time);
	if (waiter->run_delay_time && total >= waiter->run_delay)
		waiter->woken_time += (s64)(total - waiter->run_delay);
	else
		waiter->woken_time = 0;
	if (waiter->woken_time >= period / 2)
		find_woken_ticks(waiter);
	waiter->woken_time =
		MIN(MAX(waiter->woken_time, -MOST_CARRIED * period), MOST_CARRIED * period);
	waiter->run_delay = total;
	waiter->run_delay_time = time;
}

static u32 stack_of_like_wait(const struct waiter *waiter, const struct tick *tick)
{
	if (tick->kind != TICK_BLOCKED)
		return tick->kind == TICK_RUNNABLE ? waiter->last_running : 0;
	const u32 *stacks = waiter->class_stacks;
	if (stacks[tick->length_class])
		return stacks[tick->length_class];
	if (tick->length_class + 1 < WAIT_CLASSES && stacks[tick->length_class + 1])
		return stacks[tick->length_class + 1];
	return tick->length_class ? stacks[tick->length_class - 1] : 0;
}

size_t waiter_settle(struct waiter *waiter, u64 horizon, u64 now)
{
	count_until(waiter, horizon, now, UINT64_MAX);
	waiter->settled_until = horizon;
	size_t count = 0;
	for (; count < waiter->ticks.count && waiter->ticks.items[count].time <= horizon; count++) {
		struct tick *tick = &waiter->ticks.items[count];
		if (!tick->stack)
			tick->stack = stack_of_like_wait(waiter, tick);
	}
	return count;
}

void waiter_remove_ticks(struct waiter *waiter, size_t count)
{
	waiter->ticks.count -= count;
	if (count)
		memmove(waiter->ticks.items, waiter->ticks.items + count,
			waiter->ticks.count * sizeof(struct tick));
}

void waiter_each_stack(struct waiter *waiter, void (*change)(void *context, u32 *stack),
		       void *context)
{
	change(context, &waiter->own_stack);
	change(context, &waiter->next_stack);
	change(context, &waiter->last_blocked);
	change(context, &waiter->last_running);
	change(context, &waiter->last_preempted);
	for (size_t i = 0; i < WAIT_CLASSES; i++)
		change(context, &waiter->class_stacks[i]);
	for (size_t i = 0; i < MODEL_TICKS; i++)
		change(context, &waiter->models[i].stack);
	vector_each(tick, &waiter->ticks)
		change(context, &tick->stack);
}
