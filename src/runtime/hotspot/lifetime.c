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

static u64 find_unloading_counter(struct jvm_memory *memory, const struct layout *layout)
{
	static const char name[] = "java.cls.unloadedClasses";
	u64 start = read_static(memory, layout->counters);
	AUTO_FREE u8 *copy = allocate(COUNTERS_SEARCHED);
	if (!start || !remote_read(&memory->remote, start, copy, COUNTERS_SEARCHED))
		return 0;
	const u8 *found = memmem(copy, COUNTERS_SEARCHED, name, sizeof name);
	if (!found || found - copy < COUNTER_HEADER_SIZE)
		return 0;
	const u8 *header = found - COUNTER_HEADER_SIZE;
	return start + (header - copy) + load_u32(header + COUNTER_VALUE_OFFSET_AT);
}

/* It is not exported, but follows the count of all collections. */
static u64 find_full_collection_counter(struct jvm_memory *memory, const struct layout *layout)
{
	u64 heap = read_static(memory, layout->heap);
	struct field all = layout->collection_count;
	return heap && all.size ? heap + all.offset + all.size : 0;
}

static u64 read_count(const struct unloading_watch *watch, struct jvm_memory *memory)
{
	return watch->counter ? read_number(memory, watch->counter, 4) : 0;
}

void unloading_watch_init(struct unloading_watch *watch, struct jvm_memory *memory,
			  const struct layout *layout, bool is_new)
{
	watch->counter = find_unloading_counter(memory, layout);
	if (!watch->counter)
		watch->counter = find_full_collection_counter(memory, layout);
	watch->count = is_new ? 0 : read_count(watch, memory);
}

struct lifetime lifetime_begin(struct unloading_watch *watch, struct jvm_memory *memory,
			       const struct lifetime *earlier)
{
	u64 count = read_count(watch, memory);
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
