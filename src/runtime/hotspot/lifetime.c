#include "runtime/hotspot/lifetime.h"

#include "base/clock.h"

/* For this long after something was last seen, a sample at its address may still be of it. */
#define DOUBT NS_PER_SECOND
/* The last samples of a JVM are walked after its exit, with what was seen this shortly before. */
#define TRUST_AFTER_EXIT (500 * NS_PER_MS)

/* The counters are laid out as in an hsperfdata file, where each name follows a header. */
#define COUNTERS_SEARCHED (32 * KIB)
#define COUNTER_HEADER_SIZE 20
#define COUNTER_VALUE_OFFSET_AT 16

void unloading_watch_init(struct unloading_watch *watch, struct jvm_memory *memory,
			  const struct layout *layout)
{
	static const char name[] = "java.cls.unloadedClasses";
	u64 start = read_static(memory, layout->counters);
	AUTO_FREE u8 *copy = allocate(COUNTERS_SEARCHED);
	if (!start || !remote_read(&memory->remote, start, copy, COUNTERS_SEARCHED))
		return;
	const u8 *found = memmem(copy, COUNTERS_SEARCHED, name, sizeof name);
	if (!found || found - copy < COUNTER_HEADER_SIZE)
		return;
	const u8 *header = found - COUNTER_HEADER_SIZE;
	watch->counter = start + (header - copy) + load_u32(header + COUNTER_VALUE_OFFSET_AT);
	watch->count = read_word(memory, watch->counter);
}

struct lifetime lifetime_begin(struct unloading_watch *watch, struct jvm_memory *memory,
			       const struct lifetime *earlier)
{
	u64 count = watch->counter ? read_word(memory, watch->counter) : 0;
	u64 now = clock_now();
	if (count != watch->count && !jvm_is_gone(memory)) {
		watch->count = count;
		watch->noticed_at = now;
	}
	u64 end_of_doubt = earlier ? MIN(now, earlier->last_seen + DOUBT) : 0;
	return (struct lifetime){ MAX(watch->noticed_at, end_of_doubt), now, now };
}

void lifetime_extend(struct lifetime *lifetime, const struct jvm_memory *memory, u64 time,
		     bool is_unchanged)
{
	if (is_unchanged)
		lifetime->last_seen = time;
	else if (!jvm_is_gone(memory))
		lifetime->has_ended = true;
}

bool lifetime_covers(const struct lifetime *lifetime, const struct jvm_memory *memory, u64 time)
{
	u64 slack = jvm_is_gone(memory) && !lifetime->has_ended ? TRUST_AFTER_EXIT : 0;
	return time >= lifetime->since && time <= lifetime->last_seen + slack;
}
