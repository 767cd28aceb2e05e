#include "waiting/replay.h"

#include <errno.h>
#include <semaphore.h>

#include "base/clock.h"
#include "base/threads.h"

struct stage {
	sem_t start;
	bool is_cancelled;
	sem_t *wakeups;
};

struct player {
	struct stage *stage;
	const struct replay_task *task;
	pthread_t thread;
};

static void await(sem_t *semaphore)
{
	while (sem_wait(semaphore) < 0 && errno == EINTR)
		continue;
}

static void sleep_for(u64 length)
{
	struct timespec left = { (time_t)(length / NS_PER_SECOND), (long)(length % NS_PER_SECOND) };
	while (nanosleep(&left, &left) < 0 && errno == EINTR)
		continue;
}

/* The recorded runs include the cost of sleeping and waking, so they are counted as one total. */
static void *play(void *argument)
{
	const struct player *player = argument;
	await(&player->stage->start);
	if (player->stage->is_cancelled)
		return NULL;
	u64 cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID);
	vector_each(action, &player->task->actions) {
		if (action->verb == REPLAY_SLEEP) {
			sleep_for(action->value);
		} else if (action->verb == REPLAY_WAKE) {
			sem_post(&player->stage->wakeups[action->value]);
		} else if (action->verb == REPLAY_AWAIT) {
			await(&player->stage->wakeups[action->value]);
		} else {
			cpu_time += action->value;
			while (clock_read(CLOCK_THREAD_CPUTIME_ID) < cpu_time)
				continue;
		}
	}
	return NULL;
}

struct error *replay_run(const struct replay_plan *plan, struct replay_result *result)
{
	AUTO_FREE sem_t *wakeups = NEW_ARRAY(sem_t, plan->wakeups + 1);
	AUTO_FREE struct player *players = NEW_ARRAY(struct player, plan->tasks.count + 1);
	struct stage stage = { .wakeups = wakeups };
	sem_init(&stage.start, 0, 0);
	for (u64 i = 0; i < plan->wakeups; i++)
		sem_init(&wakeups[i], 0, 0);
	size_t count = 0;
	struct error *error = NULL;
	vector_each(task, &plan->tasks) {
		if (error || !task->actions.count)
			continue;
		players[count] = (struct player){ &stage, task };
		error = thread_start(&players[count].thread, "sear-replay", play, &players[count]);
		count += !error;
	}
	stage.is_cancelled = error != NULL;
	const struct replay_result before = { clock_now(), clock_read(CLOCK_PROCESS_CPUTIME_ID) };
	for (size_t i = 0; i < count; i++)
		sem_post(&stage.start);
	for (size_t i = 0; i < count; i++)
		pthread_join(players[i].thread, NULL);
	*result = (struct replay_result){ clock_now() - before.elapsed,
					  clock_read(CLOCK_PROCESS_CPUTIME_ID) - before.cpu_time };
	return error;
}
