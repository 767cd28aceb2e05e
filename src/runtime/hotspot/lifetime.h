/*
 * A sample is walked some tens of milliseconds after it was taken, and meanwhile the JVM may have
 * freed its code or its class and put another at the same address. So what was read is used only
 * for samples of a time when it is known to have been there:
 *
 *           since           first_seen      last_seen
 *   ----------|-----------------|---------------|------> time
 *    doubtful |  no sign that   |  read here,   | read it
 *             |  it was another |  and again    | again first
 */
#pragma once

#include "runtime/hotspot/layout.h"

struct lifetime {
	u64 since, first_seen, last_seen;
	bool has_ended; /* some time after last_seen */
};

/* Follows the JVM's count of unloaded classes or, under -XX:-UsePerfData, of full collections. */
struct unloading_watch {
	u64 counter; /* its address, or 0 */
	u64 count;
	u64 noticed_at; /* when the count was last found changed */
};

/* `is_new`: the JVM began during the recording, so all that it has counted may follow a sample. */
void unloading_watch_init(struct unloading_watch *watch, struct jvm_memory *memory,
			  const struct layout *layout, bool is_new);

/* For what has just been read. `earlier` is that of the last thing known at its address, or NULL.
 */
struct lifetime lifetime_begin(struct unloading_watch *watch, struct jvm_memory *memory,
			       const struct lifetime *earlier);
/* Takes the result of a second look that began at `time`. */
void lifetime_extend(struct lifetime *lifetime, const struct jvm_memory *memory, u64 time,
		     bool is_unchanged);
bool lifetime_covers(const struct lifetime *lifetime, const struct jvm_memory *memory, u64 time);

static inline bool lifetime_needs_look(const struct lifetime *lifetime, u64 time)
{
	return time > lifetime->last_seen && !lifetime->has_ended;
}
