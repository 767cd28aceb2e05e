/*
 * One thread's time off the CPU, cut into sampling periods. Each period is a tick, which waits here
 * until its stack is known, and whether the thread had been woken by then.
 */
#pragma once

#include "base/vector.h"

enum tick_kind { TICK_BLOCKED, TICK_RUNNABLE, TICK_IN_KERNEL, TICK_KIND_COUNT };

/* Waits of a like length are the best guide to one without a stack: each class spans 4 to 1. */
#define WAIT_CLASSES 8
/* The ticks of this many recent short waits stand for those that are out of sight. */
#define MODEL_TICKS 32

struct tick {
	u64 time;
	u64 end; /* of its wait; UINT64_MAX if that goes on */
	u32 stack; /* 0 if there is none */
	u8 kind; /* enum tick_kind */
	u8 length_class;
	bool is_estimate; /* the stack is another wait's */
};

enum waiter_state {
	WAITER_UNSEEN,
	WAITER_RUNNING,
	WAITER_BLOCKED,
	WAITER_PREEMPTED,
	WAITER_OUT_OF_SIGHT, /* it waits for as long as no CPU sample says that it runs */
	WAITER_EXITED
};

/* Set the first three, and zero the rest. */
struct waiter {
	u64 period;
	bool counts_kernel_time; /* the CPU event misses it, and the total is to be elapsed time */
	u64 carry; /* time off the CPU that has yet to make a tick */

	u32 thread; /* its latest row */
	s32 cpu;
	enum waiter_state state;
	u64 since, counted_until;
	s64 unsampled; /* time on the CPU, less what its samples stand for */
	VECTOR(struct tick) ticks; /* in order of time */

	u32 own_stack, next_stack;
	u32 last_blocked, last_running, last_preempted;
	u64 preempted_time;
	u32 class_stacks[WAIT_CLASSES];
	u64 class_times[WAIT_CLASSES];

	struct model_tick {
		u32 stack;
		u8 kind, length_class;
	} models[MODEL_TICKS];
	u64 models_kept, models_used;
	s64 unseen; /* time out of sight, less what samples and ticks stand for */
	u64 settled_until;

	u64 run_delay, run_delay_time; /* the last reading */
	s64 woken_time; /* of its run delay, what no tick stands for yet */
};

void waiter_deinit(struct waiter *waiter);
void waiter_switch(struct waiter *waiter, enum waiter_state state, u64 time);
/* Until its next switch, which may be dated back to when it was last known to run. */
void waiter_lose_sight(struct waiter *waiter);
/* Where it is blocked, or is about to leave the CPU. */
void waiter_note_wait_stack(struct waiter *waiter, u32 stack);
/*
 * False if it has more samples than time on the CPU. The timer runs on through a switch, which
 * counts as waiting too, and at 100,000 switches a second that is several percent.
 */
bool waiter_note_cpu_sample(struct waiter *waiter, u32 stack, u64 time);
void waiter_note_run_delay(struct waiter *waiter, u64 total, u64 time);
/* Makes the ticks up to `horizon` final, and returns their number. The caller removes them. */
size_t waiter_settle(struct waiter *waiter, u64 horizon, u64 now);
void waiter_remove_ticks(struct waiter *waiter, size_t count);
/* Calls `change` on every stack id that it holds. */
void waiter_each_stack(struct waiter *waiter, void (*change)(void *context, u32 *stack),
		       void *context);
