/*
 * The two records of a switch cost the target most of a microsecond. While threads switch very
 * often and never wait long, records and samples are on for one stretch in ten, and the waits of
 * that stretch stand for those of the pause after it:
 *
 *   steady threads   |#####|. . . . . . . . . . . . .|#####|. . . .
 *   all others       |###########################################
 *
 * An inherited event is on for all threads or for none, so the others get events of their own.
 */
#pragma once

#include "waiting/pace.h"
#include "waiting/plan.h"
#include "waiting/watched.h"

/* Set the first four, and zero the rest. */
struct thinning {
	struct source *sampler;
	const struct wait_plan *plan;
	struct watched_threads *threads;
	struct pace *pace;

	bool is_paused, has_paused;
	u64 since; /* the records were last turned on or off, or the threads reviewed */
	u64 pause_end, not_before;
	size_t descriptors;
};

/*
 * After each emptying of the rings. True if a pause has just begun: the caller then marks the
 * threads that are steady as out of sight.
 */
bool thinning_review(struct thinning *thinning, u64 now);
/* Turns the records on again, if they are off. */
void thinning_resume(struct thinning *thinning);
/* A thread has appeared at `time`. */
void thinning_note_thread(struct thinning *thinning, u64 time);
void thinning_close_events(struct thinning *thinning, struct watched_thread *thread);
