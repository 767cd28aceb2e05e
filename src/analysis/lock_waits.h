/* A sink that times each wait for a lock: the kernel's own, and a program's futexes. */
#pragma once

#include "analysis/data_map.h"
#include "analysis/grouping.h"
#include "analysis/known_tracepoints.h"

/* The key of a group of waits. Those that ended without the lock are marked. */
enum {
	WAIT_THREAD,
	WAIT_STACK,
	WAIT_ADDRESS,
	WAIT_FLAGS, /* the kernel's, or WAIT_ON_FUTEX */
};

#define WAIT_ON_FUTEX (UINT64_C(1) << 32)

typedef VECTOR(struct waiting_thread) waiting_threads;

struct lock_waits {
	struct sink sink;
	struct grouping waits;
	u32_vector variables; /* by group: the lock's name, as a string of the profile */
	u64 unfinished; /* waits that began, and were never seen to end */

	struct known_tracepoints known;
	struct data_map data;
	waiting_threads threads; /* by identity */
	waiting_threads idle_threads; /* by CPU */
};

void lock_waits_init(struct lock_waits *locks, const struct naming_options *naming);
void lock_waits_deinit(struct lock_waits *locks);
/* After the reading. False if the recording has none of the events. */
bool lock_waits_finish(struct lock_waits *locks, const struct profile *profile);

/* In lock_names.c. These need the frames' names. */

/* "spinlock", "rwsem:R", "mutex:user", "condvar"... */
const char *lock_type(const struct profile *profile, const struct group_total *waits);
/* False where a thread waits for an event, as on a condition variable, and not for a holder. */
bool lock_type_is_contention(const char *type);
/* NULL past the last. */
const char *lock_type_at(size_t index);
/* The innermost function that is not part of the locking itself, as a string of the profile. */
u32 lock_caller(struct profile *profile, const struct group_total *waits);
