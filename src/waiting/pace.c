#include "waiting/pace.h"

#include "waiting/plan.h"

/* Samples a second. One costs its CPU a few microseconds, and sear as much again. */
#define MOST_ON_ONE_CPU 2000
#define MOST_IN_ALL 20000
/* A ring has room for a few times this many copies, so a larger burst is acted on at once. */
#define LARGEST_BURST 100
#define SPAN (200 * NS_PER_MS)

void pace_deinit(struct pace *pace)
{
	vector_deinit(&pace->round.switches);
	vector_deinit(&pace->span.switches);
}

/* The switches on the busiest CPU, or the equivalent of all if that is more. */
static u64 load_of(const struct pace_window *window)
{
	u64 most = 0;
	u64 total = 0;
	vector_each(count, &window->switches) {
		most = MAX(most, *count);
		total += *count;
	}
	return MAX(most, total * MOST_ON_ONE_CPU / MOST_IN_ALL);
}

static size_t step_for(u64 load, u64 elapsed)
{
	double rate = (double)load * NS_PER_SECOND / (double)MAX(elapsed, 1);
	size_t step = 0;
	while (step + 1 < ARRAY_SIZE(switch_periods) &&
	       rate / (double)switch_periods[step] > MOST_ON_ONE_CPU)
		step++;
	return step;
}

static void restart(struct pace_window *window, u64 now)
{
	window->start = now;
	window->switches.count = 0;
}

void pace_skip(struct pace *pace, u64 time)
{
	pace->round.start += time;
	pace->span.start += time;
}

bool pace_is_highest(const struct pace *pace)
{
	return pace->step + 1 == ARRAY_SIZE(switch_periods);
}

void pace_review(struct pace *pace, u64 now)
{
	u64 burst = load_of(&pace->round);
	size_t needed = step_for(burst, now - pace->round.start);
	for (size_t cpu = 0; cpu < pace->round.switches.count; cpu++)
		*vector_at(&pace->span.switches, cpu) += pace->round.switches.items[cpu];
	restart(&pace->round, now);
	if (needed > pace->step && burst / switch_periods[pace->step] > LARGEST_BURST) {
		pace->step = needed;
		restart(&pace->span, now);
	} else if (now - pace->span.start >= SPAN) {
		u64 load = load_of(&pace->span);
		size_t at_least = step_for(load, now - pace->span.start);
		/* It comes down only with room to spare, so that it does not go to and fro. */
		size_t at_most = step_for(2 * load, now - pace->span.start);
		pace->step = MAX(at_least, MIN(pace->step, at_most));
		restart(&pace->span, now);
	}
}
