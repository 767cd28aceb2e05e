#include "waiting/thinning.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"

#define WATCHED_TIME (20 * NS_PER_MS)
#define SHORTEST_PAUSE (150 * NS_PER_MS)
#define LONGEST_PAUSE (300 * NS_PER_MS)
/* A second. With fewer switches, one stretch says too little of a thread's waits. */
#define STEADY_RATE 1000
/* After a long wait or a thread that began unseen, more are likely. */
#define CAUTIOUS_TIME (2 * NS_PER_SECOND)
#define MOST_DESCRIPTORS 4096

void thinning_close_events(struct thinning *thinning, struct watched_thread *thread)
{
	vector_each(fd, &thread->own_events)
		close(*fd);
	thinning->descriptors -= thread->own_events.count;
	vector_deinit(&thread->own_events);
}

static void close_all_events(struct thinning *thinning)
{
	if (thinning->descriptors)
		hash_map_each(entry, thinning->threads)
			thinning_close_events(thinning, &entry->value);
}

static void enable_shared_events(const struct thinning *thinning, bool is_on)
{
	const struct wait_plan *plan = thinning->plan;
	sampler_enable_event(thinning->sampler, plan->record_event, is_on);
	sampler_enable_event(thinning->sampler, plan->first_switch_event + thinning->pace->step,
			     is_on);
}

void thinning_resume(struct thinning *thinning)
{
	if (!thinning->is_paused)
		return;
	enable_shared_events(thinning, true);
	u64 now = clock_now();
	pace_skip(thinning->pace, now - thinning->since);
	thinning->is_paused = false;
	thinning->since = thinning->pause_end = now;
}

void thinning_note_thread(struct thinning *thinning, u64 time)
{
	if (!thinning->is_paused && time >= thinning->pause_end)
		return;
	thinning_resume(thinning);
	thinning->not_before = MAX(thinning->not_before, time + CAUTIOUS_TIME);
}

static bool is_steady(const struct watched_thread *thread, u64 watched, u64 now)
{
	return thread->turns && thread->state != UNSEEN && now < thread->since + LONG_WAIT &&
	       (u64)thread->switches * NS_PER_SECOND >= STEADY_RATE * watched &&
	       (!thread->last_long_wait || now > thread->last_long_wait + CAUTIOUS_TIME);
}

/* True if they make most of the switches. */
static bool find_steady_threads(struct thinning *thinning, u64 now)
{
	u64 steady = 0;
	u64 all = 0;
	hash_map_each(entry, thinning->threads) {
		struct watched_thread *thread = &entry->value;
		thread->is_steady = is_steady(thread, now - thinning->since, now);
		steady += thread->is_steady ? thread->switches : 0;
		all += thread->switches;
		thread->switches = 0;
	}
	return steady > all / 2;
}

static bool watch_other_threads(struct thinning *thinning)
{
	hash_map_each(entry, thinning->threads) {
		struct watched_thread *thread = &entry->value;
		if (thread->is_steady)
			thinning_close_events(thinning, thread);
		if (thread->is_steady || thread->own_events.count)
			continue;
		int code = sampler_record_switches(thinning->sampler, thread->pid, (int)entry->key,
						   &thread->own_events);
		thinning->descriptors += thread->own_events.count;
		if ((code && code != ESRCH) || thinning->descriptors > MOST_DESCRIPTORS)
			return false;
	}
	return true;
}

bool thinning_review(struct thinning *thinning, u64 now)
{
	if (thinning->is_paused && now >= thinning->pause_end)
		thinning_resume(thinning);
	if (!thinning->plan->may_thin || thinning->is_paused ||
	    now < thinning->since + WATCHED_TIME)
		return false;
	bool is_worthwhile = find_steady_threads(thinning, now);
	thinning->since = now;
	if (!pace_is_highest(thinning->pace) || now < thinning->not_before) {
		close_all_events(thinning);
		return false;
	}
	if (!is_worthwhile)
		return false;
	if (!watch_other_threads(thinning)) {
		thinning->not_before = UINT64_MAX;
		return false;
	}
	enable_shared_events(thinning, false);
	thinning->is_paused = thinning->has_paused = true;
	/* Of varying length, to keep out of step with the target. */
	thinning->pause_end =
		now + SHORTEST_PAUSE + (hash_u64(now) >> 32) % (LONGEST_PAUSE - SHORTEST_PAUSE);
	return true;
}
