#include "base/threads.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/text.h"

#define USUAL_MOST_THREADS 8
#define MOST_THREADS 64

unsigned thread_count(void)
{
	const char *asked = getenv("SEAR_THREADS");
	u64 count;
	if (asked && parse_unsigned(asked, &count) && count)
		return MIN(count, MOST_THREADS);
	cpu_set_t allowed;
	if (sched_getaffinity(0, sizeof allowed, &allowed) < 0)
		return USUAL_MOST_THREADS;
	count = CPU_COUNT(&allowed);
	return MIN(count, USUAL_MOST_THREADS);
}

struct error *thread_start(pthread_t *thread, const char *name, void *(*run)(void *),
			   void *argument)
{
	sigset_t blocked;
	sigset_t before;
	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS);
	sigdelset(&blocked, SIGSEGV);
	pthread_sigmask(SIG_BLOCK, &blocked, &before);
	int code = pthread_create(thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (code)
		return error_system(code, "cannot start a thread");
	pthread_setname_np(*thread, name);
	return NULL;
}

struct jobs {
	void (*job)(void *context, size_t index);
	void *context;
	size_t count;
	atomic_size_t next;
};

static void *run_jobs(void *argument)
{
	struct jobs *jobs = argument;
	for (size_t index = jobs->next++; index < jobs->count; index = jobs->next++)
		jobs->job(jobs->context, index);
	return NULL;
}

void parallel_for(size_t count, void (*job)(void *context, size_t index), void *context)
{
	struct jobs jobs = { job, context, count, 0 };
	pthread_t helpers[MOST_THREADS];
	size_t wanted = count > 1 ? thread_count() : 1;
	size_t started = 0;
	for (; started + 1 < MIN(wanted, count); started++) {
		struct error *error = thread_start(&helpers[started], "sear-job", run_jobs, &jobs);
		if (error) {
			/* The threads that exist do all the jobs. */
			error_destroy(error);
			break;
		}
	}
	run_jobs(&jobs);
	while (started)
		pthread_join(helpers[--started], NULL);
}
