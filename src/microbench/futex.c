/* The kernel's futex table, waking and requeueing, and locks with priority inheritance. */
#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "microbench/crew.h"
#include "microbench/microbench.h"

#define DEFAULT_RUNTIME (10 * NS_PER_SECOND)
#define DEFAULT_REPEAT 10
/* For waiters to get from the gate into the kernel. */
#define SETTLING_TIME (100 * NS_PER_MS)
#define MOST_FUTEXES (UINT64_C(1) << 28)

struct setup {
	const struct bench_options *options;
	struct bench_report *report;
	u64 threads, at_once;
	int flag; /* added to each operation */
	const char *kind;
	u32 word, second_word;
};

static struct error *setup_init(struct setup *setup, const struct bench_options *options,
				struct bench_report *report)
{
	*setup = (struct setup){ .options = options,
				 .report = report,
				 .threads = or_default(options->threads, usable_cpu_count()),
				 .flag = options->shared ? 0 : FUTEX_PRIVATE_FLAG,
				 .kind = options->shared ? "shared" : "private" };
	setup->at_once = MIN(or_default(options->at_once, 1), setup->threads);
	if (options->lock_memory && mlockall(MCL_CURRENT | MCL_FUTURE) != 0)
		return error_hint(error_system(errno, "cannot lock memory"),
				  "raise 'ulimit -l', or leave out -m");
	return NULL;
}

struct worker {
	struct setup *setup;
	u32 *words;
	u64 word_count;
	u64 result; /* operations, or nanoseconds */
};

static int look_up_futexes(const struct crew *crew, void *argument)
{
	struct worker *worker = argument;
	int operation = FUTEX_WAIT | worker->setup->flag;
	u64 done = 0;
	do {
		/* The value differs, so the kernel returns as soon as it has found the bucket. */
		for (u64 i = 0; i < worker->word_count; i++)
			if (futex_call(&worker->words[i], operation, 1, 0, NULL) && errno != EAGAIN)
				return errno;
		done += worker->word_count;
	} while (!crew_is_stopping(crew));
	worker->result = done;
	return 0;
}

static int lock_and_unlock(const struct crew *crew, void *argument)
{
	struct worker *worker = argument;
	int flag = worker->setup->flag;
	u64 done = 0;
	do {
		if (futex_call(worker->words, FUTEX_LOCK_PI | flag, 0, 0, NULL) != 0)
			return errno;
		sleep_for(NS_PER_US);
		if (futex_call(worker->words, FUTEX_UNLOCK_PI | flag, 0, 0, NULL) != 0)
			return errno;
		done++;
	} while (!crew_is_stopping(crew));
	worker->result = done;
	return 0;
}

/* Thread N works on `word_count` futexes from number N * `stride` on. */
static struct error *measure_rates(struct setup *setup, crew_job *job, u64 word_count, u64 stride)
{
	AUTO_FREE u32 *words = NEW_ARRAY(u32, setup->threads * stride + 1);
	AUTO_FREE struct worker *workers = NEW_ARRAY(struct worker, setup->threads);
	AUTO_CREW struct crew crew = { .is_pinned = true };
	for (u64 i = 0; i < setup->threads; i++) {
		workers[i] = (struct worker){ setup, words + i * stride, word_count };
		TRY(crew_add(&crew, job, &workers[i]));
	}
	u64 elapsed;
	TRY(crew_run_for(&crew, or_default(setup->options->runtime, DEFAULT_RUNTIME), &elapsed));
	struct series rates = { 0 };
	for (u64 i = 0; i < setup->threads; i++) {
		double rate = per_second(workers[i].result, elapsed);
		void *first = workers[i].words, *last = workers[i].words + word_count - 1;
		series_add(&rates, rate);
		if (setup->options->silent)
			continue;
		if (word_count == 1)
			bench_print(setup->report, "[thread %3d] futex: %p", (int)i, first);
		else
			bench_print(setup->report, "[thread %2d] futexes: %p ... %p", (int)i, first,
				    last);
		bench_print(setup->report, " [ %.0f ops/sec ]\n", rate);
	}
	bench_average_rate(setup->report, &rates, elapsed, setup->options->silent);
	return NULL;
}

static double runtime_seconds(const struct bench_options *options)
{
	return (double)or_default(options->runtime, DEFAULT_RUNTIME) / 1e9;
}

struct error *bench_futex_hash(const struct bench_options *options, struct bench_report *report)
{
	struct setup setup;
	TRY(setup_init(&setup, options, report));
	u64 futexes = or_default(options->futexes, 1024);
	if (futexes * setup.threads > MOST_FUTEXES)
		return error_usage("-f times -t may be %" PRIu64 " at most", MOST_FUTEXES);
	bench_print(report,
		    "Run summary [PID %d]: %" PRIu64 " threads, each operating on %" PRIu64
		    " [%s] futexes for %g secs.\n\n",
		    getpid(), setup.threads, futexes, setup.kind, runtime_seconds(options));
	return measure_rates(&setup, look_up_futexes, futexes, futexes);
}

struct error *bench_futex_lock_pi(const struct bench_options *options, struct bench_report *report)
{
	struct setup setup;
	TRY(setup_init(&setup, options, report));
	bench_print(report,
		    "Run summary [PID %d]: %" PRIu64
		    " threads doing pi lock/unlock pairing for %g secs.\n\n",
		    getpid(), setup.threads, runtime_seconds(options));
	return measure_rates(&setup, lock_and_unlock, 1,
			     options->futex_each ? CACHE_LINE / sizeof(u32) : 0);
}

static int wait_once(const struct crew *crew, void *argument)
{
	struct setup *setup = argument;
	bool inherits = setup->options->priority_inheritance;
	int operation = (inherits ? FUTEX_WAIT_REQUEUE_PI : FUTEX_WAIT) | setup->flag;
	while (futex_call(&setup->word, operation, 0, 0, &setup->second_word) != 0)
		if (errno != EINTR && errno != EAGAIN)
			return errno;
	if (inherits && futex_call(&setup->second_word, FUTEX_UNLOCK_PI | setup->flag, 0, 0, NULL))
		return errno;
	return 0;
}

/* Calls the kernel until it has moved `total` waiters, and returns how long that took. */
static u64 move_waiters(struct setup *setup, const struct crew *waiters, u32 *word, int operation,
			u64 total)
{
	bool requeues = operation != FUTEX_WAKE;
	u64 start = clock_now();
	for (u64 moved = 0; moved < total && !crew_has_failed(waiters);) {
		u32 batch = MIN(setup->at_once, total - moved);
		u32 to_wake = requeues ? operation == FUTEX_CMP_REQUEUE_PI : batch;
		long count = futex_call(word, operation | setup->flag, to_wake, batch,
					&setup->second_word);
		if (count > 0)
			moved += count;
		else
			sched_yield();
	}
	return clock_now() - start;
}

static struct error *block_waiters(struct setup *setup, struct crew *waiters)
{
	for (u64 i = 0; i < setup->threads; i++)
		TRY(crew_add(waiters, wait_once, setup));
	crew_release(waiters);
	sleep_for(SETTLING_TIME);
	return NULL;
}

static void report_latency(const struct setup *setup, const struct series *milliseconds)
{
	bench_print(setup->report, " in %.4f ms (+-%.2f%%)\n", milliseconds->mean,
		    series_error(milliseconds));
	bench_result(setup->report);
	bench_number(setup->report, "threads", (double)setup->threads);
	bench_number(setup->report, "at_once", (double)setup->at_once);
	bench_number(setup->report, "milliseconds", milliseconds->mean);
	bench_number(setup->report, "error_percent", series_error(milliseconds));
}

static struct error *time_moves(struct setup *setup, int operation, const char *verb)
{
	AUTO_FREE char *deed = text_format("%s %" PRIu64 " of %" PRIu64 " threads", verb,
					   setup->threads, setup->threads);
	struct series times = { 0 };
	for (u64 run = 1; run <= or_default(setup->options->repeat, DEFAULT_REPEAT); run++) {
		AUTO_CREW struct crew waiters = { .is_pinned = true };
		TRY(block_waiters(setup, &waiters));
		u64 spent = move_waiters(setup, &waiters, &setup->word, operation, setup->threads);
		if (operation == FUTEX_CMP_REQUEUE)
			futex_call(&setup->second_word, FUTEX_WAKE | setup->flag, INT_MAX, 0, NULL);
		TRY(crew_join(&waiters));
		series_add(&times, (double)spent / 1e6);
		if (!setup->options->silent)
			bench_print(setup->report, "[Run %" PRIu64 "]: %s in %.4f ms\n", run, deed,
				    (double)spent / 1e6);
	}
	bench_print(setup->report, "%s", deed);
	report_latency(setup, &times);
	return NULL;
}

static void print_blocking(const struct setup *setup)
{
	bench_print(setup->report,
		    "Run summary [PID %d]: blocking on %" PRIu64 " threads (at [%s] futex %p), ",
		    getpid(), setup->threads, setup->kind, (void *)&setup->word);
}

struct error *bench_futex_wake(const struct bench_options *options, struct bench_report *report)
{
	struct setup setup;
	TRY(setup_init(&setup, options, report));
	print_blocking(&setup);
	bench_print(report, "waking up %" PRIu64 " at a time.\n\n", setup.at_once);
	return time_moves(&setup, FUTEX_WAKE, "Wokeup");
}

struct error *bench_futex_requeue(const struct bench_options *options, struct bench_report *report)
{
	struct setup setup;
	TRY(setup_init(&setup, options, report));
	if (options->broadcast)
		setup.at_once = setup.threads;
	bool inherits = options->priority_inheritance;
	bench_print(report,
		    "Run summary [PID %d]: Requeuing %" PRIu64 " threads (from [%s] %p to %s%p), "
		    "%" PRIu64 " at a time.\n\n",
		    getpid(), setup.threads, setup.kind, (void *)&setup.word, inherits ? "PI " : "",
		    (void *)&setup.second_word, setup.at_once);
	return time_moves(&setup, inherits ? FUTEX_CMP_REQUEUE_PI : FUTEX_CMP_REQUEUE, "Requeued");
}

static int wake_share(const struct crew *crew, void *argument)
{
	struct worker *waker = argument;
	struct setup *setup = waker->setup;
	waker->result = move_waiters(setup, crew, &setup->word, FUTEX_WAKE, setup->at_once);
	return 0;
}

static struct error *wake_in_parallel(struct setup *setup, struct worker *wakers, u64 waker_count)
{
	AUTO_CREW struct crew waking = { 0 };
	AUTO_CREW struct crew waiters = { .is_pinned = true };
	TRY(block_waiters(setup, &waiters));
	/* Started last, as in perf: the scheduler treats a new thread unlike one that has slept. */
	for (u64 i = 0; i < waker_count; i++) {
		wakers[i].setup = setup;
		struct error *error = crew_add(&waking, wake_share, &wakers[i]);
		if (error) {
			move_waiters(setup, &waiters, &setup->word, FUTEX_WAKE, setup->threads);
			return error;
		}
	}
	crew_release(&waking);
	TRY(crew_join(&waking));
	return crew_join(&waiters);
}

struct error *bench_futex_wake_parallel(const struct bench_options *options,
					struct bench_report *report)
{
	struct setup setup;
	TRY(setup_init(&setup, options, report));
	u64 waker_count = MIN(or_default(options->wakers, setup.threads), setup.threads);
	if (setup.threads % waker_count)
		return error_usage("%" PRIu64 " threads cannot be shared evenly by %" PRIu64
				   " wakers",
				   setup.threads, waker_count);
	setup.at_once = setup.threads / waker_count;
	print_blocking(&setup);
	bench_print(report, "%" PRIu64 " threads waking up %" PRIu64 " at a time.\n\n", waker_count,
		    setup.at_once);
	AUTO_FREE char *deed =
		text_format("Avg per-thread latency (waking %" PRIu64 "/%" PRIu64 " threads)",
			    setup.at_once, setup.threads);
	AUTO_FREE struct worker *wakers = NEW_ARRAY(struct worker, waker_count);
	struct series all = { 0 };
	for (u64 run = 1; run <= or_default(options->repeat, DEFAULT_REPEAT); run++) {
		TRY(wake_in_parallel(&setup, wakers, waker_count));
		struct series times = { 0 };
		for (u64 i = 0; i < waker_count; i++) {
			series_add(&times, (double)wakers[i].result / 1e6);
			series_add(&all, (double)wakers[i].result / 1e6);
		}
		if (!options->silent)
			bench_print(report, "[Run %" PRIu64 "]: %s in %.4f ms (+-%.2f%%)\n", run,
				    deed, times.mean, series_error(&times));
	}
	bench_print(report, "%s", deed);
	report_latency(&setup, &all);
	return NULL;
}
