#include "analysis/perf_delays.h"

#define VERSION(major, minor) ((major)*1000UL + (minor))

void perf_delays_init(struct perf_delays *delays, const fact_list *facts)
{
	const char *text = facts_get(facts, "perf version");
	char *end = NULL;
	unsigned long major = text ? strtoul(text, &end, 10) : 0;
	if (!major || *end != '.')
		return;
	unsigned long version = VERSION(major, strtoul(end + 1, NULL, 10));
	*delays = (struct perf_delays){ true, version >= VERSION(6, 4), version >= VERSION(6, 9) };
}

void perf_delays_deinit(struct perf_delays *delays)
{
	vector_deinit(&delays->tasks);
}

void perf_delays_stop(struct perf_delays *delays, u32 task, u64 time, u64 state, char letter)
{
	bool can_run = delays->knows_preemption ? letter == 'R' : !state;
	*vector_at(&delays->tasks, task) =
		(struct perf_task){ can_run ? PERF_WAITING : PERF_ASLEEP, time };
}

void perf_delays_wake(struct perf_delays *delays, u32 task, u64 time, bool is_waking)
{
	struct perf_task *woken = vector_at(&delays->tasks, task);
	if ((!is_waking || delays->reads_waking) &&
	    (woken->state == PERF_UNSEEN || woken->state == PERF_ASLEEP))
		*woken = (struct perf_task){ PERF_WAITING, time };
}

void perf_delays_note_runtime(struct perf_delays *delays, u32 task, u64 time)
{
	struct perf_task *running = vector_at(&delays->tasks, task);
	if (running->state == PERF_UNSEEN)
		*running = (struct perf_task){ PERF_WAITING, time };
}

bool perf_delays_run(struct perf_delays *delays, u32 task, u64 time, u64 *length)
{
	struct perf_task *next = vector_at(&delays->tasks, task);
	if (next->state != PERF_UNSEEN && next->state != PERF_WAITING)
		return false;
	*length = next->state == PERF_WAITING ? time - MIN(time, next->since) : 0;
	next->state = PERF_RUNNING;
	return true;
}
