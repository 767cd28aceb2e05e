/* What the wait source knows of each thread, as of the last record that it passed on. */
#pragma once

#include "base/hash.h"
#include "base/vector.h"

/* A wait this long is never estimated from others, and its thread is not steady. */
#define LONG_WAIT (20 * NS_PER_MS)

enum sighting {
	UNSEEN,
	SEEN_RUNNABLE,
	SEEN_BLOCKED,
	OUT_OF_SIGHT, /* its switches are not being recorded, or none has been since */
};

struct watched_thread {
	s32 pid;
	enum sighting state;
	u64 since; /* out of sight, the latest time at which it is known to have run */
	bool has_record, is_out; /* its last record since it was out of sight */
	bool next_has_stack, has_stack;
	bool was_peeked; /* in this state */
	bool has_blocked; /* since its stack was last asked for */
	bool has_woken; /* since its run delay was read */
	bool is_steady; /* as of the last review */
	u64 reading_time, turns; /* of the last run delay: when, and how often it had got a CPU */
	u64 last_long_wait; /* its end */
	u32 switches; /* since the last review */
	int_vector own_events; /* descriptors that record its switches whatever the others do */
};

DEFINE_HASH_MAP(watched_threads, u64, struct watched_thread, hash_u64, equal_u64);
