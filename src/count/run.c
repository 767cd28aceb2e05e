#include "count/run.h"

#include <poll.h>
#include <signal.h>

#include "base/clock.h"
#include "base/file.h"
#include "os/child.h"
#include "os/perf_open.h"
#include "os/proc.h"

#define NEVER UINT64_MAX
#define LIVENESS_PERIOD (50 * NS_PER_MS)
/* Ctrl-C reaches the command too; this is its time to leave before it is asked to. */
#define GRACE (200 * NS_PER_MS)

static const int watched_signals[] = { SIGINT, SIGTERM, SIGCHLD };
static volatile sig_atomic_t interruptions;

struct run {
	const struct count_plan *plan;
	struct child child;
	struct resolved_target target;
	struct counters counters;
	bool watches_signals;
	sigset_t usual_mask;
	struct sigaction usual_actions[ARRAY_SIZE(watched_signals)];
	u64 start, last_interval;
};

static void note_signal(int number)
{
	if (number != SIGCHLD)
		interruptions++;
}

/* They are blocked except inside the wait, so that none comes between a check and the wait. */
static void watch_signals(struct run *run)
{
	sigset_t watched;
	sigemptyset(&watched);
	for (size_t i = 0; i < ARRAY_SIZE(watched_signals); i++) {
		struct sigaction action = { .sa_handler = note_signal, .sa_flags = SA_RESTART };
		sigaction(watched_signals[i], &action, &run->usual_actions[i]);
		sigaddset(&watched, watched_signals[i]);
	}
	pthread_sigmask(SIG_BLOCK, &watched, &run->usual_mask);
	run->watches_signals = true;
}

/* The next run's command must inherit what sear itself did. A handler ends at its exec. */
static void release_signals(struct run *run)
{
	if (!run->watches_signals)
		return;
	pthread_sigmask(SIG_SETMASK, &run->usual_mask, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(watched_signals); i++)
		if (run->usual_actions[i].sa_handler == SIG_IGN)
			sigaction(watched_signals[i], &run->usual_actions[i], NULL);
}

static void run_deinit(struct run *run)
{
	child_deinit(&run->child);
	counters_deinit(&run->counters);
	resolved_target_deinit(&run->target);
	release_signals(run);
}

static void sleep_until(const struct run *run, u64 deadline)
{
	u64 now = clock_now();
	u64 left = MIN(deadline - MIN(deadline, now), NS_PER_SECOND);
	struct timespec time = { (time_t)(left / NS_PER_SECOND), (long)(left % NS_PER_SECOND) };
	sigset_t mask = run->usual_mask;
	for (size_t i = 0; i < ARRAY_SIZE(watched_signals); i++)
		sigdelset(&mask, watched_signals[i]);
	ppoll(NULL, 0, &time, &mask);
}

/* False if the run ended before the deadline. */
static bool wait_until(struct run *run, u64 deadline)
{
	bool has_command = run->plan->target->command;
	for (;;) {
		if (has_command ? child_poll(&run->child) : !resolved_target_is_alive(&run->target))
			return false;
		u64 now = clock_now();
		if (interruptions || now >= deadline)
			return !interruptions;
		sleep_until(run, has_command ? deadline : MIN(deadline, now + LIVENESS_PERIOD));
	}
}

/* A further interruption leaves a command that will not end to itself. */
static void end_command(struct run *run)
{
	int seen = interruptions;
	for (u64 deadline = clock_now() + GRACE;
	     seen && !child_poll(&run->child) && clock_now() < deadline;)
		sleep_until(run, deadline);
	if (run->child.pid)
		kill(run->child.pid, SIGTERM);
	while (!child_poll(&run->child) && interruptions == seen)
		sleep_until(run, NEVER);
}

static struct error *end_interval(struct run *run, u64 now)
{
	const struct count_plan *plan = run->plan;
	TRY(plan->interval_ended(plan->context, now - run->start, now - run->last_interval));
	ledger_end_interval(plan->ledger);
	run->last_interval = now;
	return NULL;
}

/* The last interval is left to the caller. */
static struct error *count_until_end(struct run *run)
{
	const struct count_plan *plan = run->plan;
	u64 end = plan->target->duration ? run->start + plan->target->duration : NEVER;
	for (u64 number = 1;; number++) {
		u64 tick = NEVER;
		if (plan->interval)
			tick = run->last_interval + plan->interval -
			       (run->last_interval - run->start) % plan->interval;
		if (!wait_until(run, MIN(tick, end)) || end <= tick ||
		    number == plan->most_intervals)
			return NULL;
		u64 now = clock_now();
		counters_read(&run->counters, now - run->start, NULL);
		TRY(end_interval(run, now));
	}
}

static void replace_cpus_by_threads(struct resolved_target *target)
{
	vector_each(scope, &target->scopes) {
		close_indirect(&scope->cgroup_fd);
		free(scope->cgroup);
	}
	target->scopes.count = 0;
	vector_each(pid, &target->processes) {
		AUTO_VECTOR int_vector tids = { 0 };
		proc_list_threads(*pid, &tids);
		vector_each(tid, &tids)
			vector_push(&target->scopes,
				    (struct scope){ .pid = *pid, .tid = *tid, .cgroup_fd = -1 });
	}
}

static struct error *open_counters(struct run *run)
{
	const struct count_plan *plan = run->plan;
	const struct target *target = plan->target;
	TRY(target_resolve(target, run->child.pid, &run->target));
	if (plan->ledger->aggregation == PER_THREAD && run->target.is_per_cpu)
		replace_cpus_by_threads(&run->target);
	if (plan->ledger->aggregation >= PER_CPU && !run->target.is_per_cpu)
		return error_hint(
			error_new("only the threads of this cgroup can be counted, not its CPUs"),
			"run sear with sudo, or leave out -A and the --per- options");
	struct counter_options options = {
		.inherits = !target->no_inherit,
		.starts_on_exec = run->target.is_command && !plan->delay,
		.explains = plan->explains,
	};
	if (plan->pairs_cgroups)
		options.cgroup_of_event = target->cgroups.items;
	return counters_open(&run->counters, plan->ledger, plan->events, &run->target, &options);
}

static struct error *start(struct run *run)
{
	const struct count_plan *plan = run->plan;
	if (!plan->delay)
		counters_enable(&run->counters);
	run->start = clock_now();
	if (run->child.pid)
		TRY(child_start(&run->child));
	plan->started(plan->context);
	if (plan->delay) {
		if (wait_until(run, run->start + plan->delay))
			counters_enable(&run->counters);
		run->start = clock_now();
	}
	run->last_interval = run->start;
	return NULL;
}

static struct error *finish(struct run *run, struct count_outcome *outcome)
{
	const struct count_plan *plan = run->plan;
	u64 now = clock_now();
	counters_disable(&run->counters);
	bool was_cut_short = run->child.pid;
	end_command(run);
	outcome->was_interrupted = interruptions;
	outcome->has_usage = run->target.is_command && !run->child.pid;
	outcome->usage = run->child.usage;
	if (!was_cut_short || interruptions)
		outcome->exit_status = run->child.exit_status;
	if (!was_cut_short && !interruptions)
		outcome->signal = run->child.signal;
	counters_read(&run->counters, now - run->start,
		      outcome->has_usage ? &outcome->usage : NULL);
	if (plan->interval)
		TRY(end_interval(run, now));
	ledger_end_run(plan->ledger, now - run->start);
	return NULL;
}

struct error *count_run(const struct count_plan *plan, struct count_outcome *outcome)
{
	*outcome = (struct count_outcome){ 0 };
	CLEANUP(run_deinit) struct run run = { plan };
	struct rlimit usual_limit;
	getrlimit(RLIMIT_NOFILE, &usual_limit);
	if (plan->target->command)
		TRY(child_prepare(&run.child, plan->target->command, &(struct child_options){ 0 }));
	raise_descriptor_limit();
	struct error *error = open_counters(&run);
	if (!error) {
		watch_signals(&run);
		error = start(&run);
		outcome->exit_status = run.child.exit_status;
	}
	if (!error) {
		error = count_until_end(&run);
		error = error_first(error, finish(&run, outcome));
	}
	/* The next run's command gets the limit that sear was given. */
	setrlimit(RLIMIT_NOFILE, &usual_limit);
	return error;
}
