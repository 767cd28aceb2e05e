/* A benchmark's threads or processes. They wait at a gate, so that starting them is not timed. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "base/vector.h"

/* Keeps what each thread writes off the others' cache lines. */
#define CACHE_LINE 128

struct crew;

/* Returns 0 or an errno. */
typedef int crew_job(const struct crew *crew, void *argument);

struct crew {
	bool uses_processes;
	bool is_pinned; /* each thread to the next CPU in turn */
	struct crew_gate *gate;
	VECTOR(struct crew_member *) members;
	atomic_bool stopping;
};

#define AUTO_CREW CLEANUP(crew_deinit)

MUST_USE struct error *crew_add(struct crew *crew, crew_job *job, void *argument);
/* Opens the gate once all are waiting at it, and returns the time. */
u64 crew_release(struct crew *crew);
/* Waits until all have finished. */
MUST_USE struct error *crew_join(struct crew *crew);
/* Releases threads, asks them to stop after `runtime`, and joins them. */
MUST_USE struct error *crew_run_for(struct crew *crew, u64 runtime, u64 *elapsed);
bool crew_has_failed(const struct crew *crew);
/* Members that are still at the gate leave without doing their job. */
void crew_deinit(struct crew *crew);

static inline bool crew_is_stopping(const struct crew *crew)
{
	return atomic_load_explicit(&crew->stopping, memory_order_relaxed);
}

/* How many CPUs sear may run on. */
u64 usable_cpu_count(void);
void sleep_for(u64 nanoseconds);
/* The system call, with a count where the timeout goes. */
long futex_call(void *word, int operation, u32 value, unsigned long count, void *second_word);
