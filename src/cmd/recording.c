#include "cmd/recording.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/clock.h"
#include "cmd/console.h"
#include "format/limits.h"
#include "os/event_parse.h"
#include "pipeline/pipeline.h"
#include "profile/verdict.h"
#include "runtime/jit/environment.h"
#include "waiting/wait_sink.h"
#include "waiting/wait_source.h"

#define COMMAND_GRACE_TIME (2 * NS_PER_SECOND)
#define COMMAND_POLL_US 2000

static const int stop_signals[] = { SIGINT, SIGTERM, SIGHUP };

static struct source *_Atomic running_source;
/* A terminal sends its Ctrl-C to the command as well. */
static volatile sig_atomic_t command_was_interrupted;

static void stop_recording(int number, siginfo_t *info, void *context)
{
	if (number == SIGINT && info->si_code == SI_KERNEL)
		command_was_interrupted = true;
	struct source *source = running_source;
	if (source)
		sampler_stop(source);
	else if (number == SIGINT && info->si_code == SI_KERNEL)
		signal(number, SIG_DFL);
}

static void catch_stop_signals(struct sigaction *before)
{
	const struct sigaction action = { .sa_sigaction = stop_recording,
					  .sa_flags = SA_SIGINFO | SA_RESTART };
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++) {
		sigaction(stop_signals[i], NULL, &before[i]);
		bool is_under_nohup = stop_signals[i] == SIGHUP && before[i].sa_handler == SIG_IGN;
		if (!is_under_nohup)
			sigaction(stop_signals[i], &action, NULL);
	}
}

/* Passes everything on, and shows progress at each tick. */
struct progress_sink {
	struct sink sink;
	struct sink *inner;
	u64 start_time;
};

static struct sink *inner_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct progress_sink, sink)->inner;
}

static struct error *pass_samples(struct sink *sink, struct profile *profile,
				  const struct sample *samples, size_t count)
{
	struct error *error = inner_of(sink)->samples(inner_of(sink), profile, samples, count);
	sink->is_done = inner_of(sink)->is_done;
	return error;
}

static struct error *pass_task_event(struct sink *sink, struct profile *profile,
				     const struct task_event *event)
{
	return inner_of(sink)->task_event(inner_of(sink), profile, event);
}

static struct error *show_progress(struct sink *sink, struct profile *profile)
{
	struct progress_sink *progress = CONTAINER_OF(sink, struct progress_sink, sink);
	u64 samples = 0;
	vector_each(totals, &profile->totals)
		samples += totals->samples;
	AUTO_FREE char *line = text_format(
		"sear: recording for %.1f s, %" PRIu64 " samples, %" PRIu64 " lost; Ctrl-C ends it",
		(double)(clock_now() - progress->start_time) / NS_PER_SECOND, samples,
		profile->lost);
	console_progress(line);
	struct error *error =
		progress->inner->tick ? progress->inner->tick(progress->inner, profile) : NULL;
	sink->is_done = progress->inner->is_done;
	sink->wants_renewal = progress->inner->wants_renewal;
	progress->inner->wants_renewal = false;
	return error;
}

static struct error *pass_renewal(struct sink *sink, struct profile_copier *copier)
{
	return inner_of(sink)->renewed(inner_of(sink), copier);
}

static struct error *run_pipeline(struct source *source, bool shows_progress,
				  struct profile *profile, struct sink *sink)
{
	struct progress_sink progress = { *sink, sink, clock_now() };
	progress.sink.samples = pass_samples;
	progress.sink.task_event = sink->task_event ? pass_task_event : NULL;
	progress.sink.tick = show_progress;
	progress.sink.renewed = pass_renewal;
	profile->origin = ORIGIN_LIVE;
	struct error *error = pipeline_run(source, &(struct naming_options){ 0 }, profile,
					   shows_progress ? &progress.sink : sink);
	if (shows_progress)
		console_progress("");
	return error;
}

static void note_command_line(char **argv, fact_list *facts)
{
	AUTO_OUTPUT struct output line = OUTPUT_IN_MEMORY;
	for (char **word = argv; *word; word++)
		output_format(&line, "%s%s", word == argv ? "" : " ", *word);
	facts_add(facts, FACT_COMMAND_LINE, "%s", output_contents(&line));
}

/* The recording ended first, so the command is asked to end too, as perf does. */
static void end_command(struct child *child)
{
	if (child_poll(child))
		return;
	if (!command_was_interrupted)
		kill(child->pid, SIGTERM);
	for (u64 deadline = clock_now() + COMMAND_GRACE_TIME; !child_poll(child);
	     usleep(COMMAND_POLL_US)) {
		if (clock_now() > deadline) {
			warning("%s (pid %d) is still running", child->name, child->pid);
			return;
		}
	}
	if (!command_was_interrupted && child->exit_status == STATUS_SIGNAL_BASE + SIGTERM)
		child->exit_status = 0;
}

static struct error *read_source(struct source *source, struct recording_options *options,
				 const struct recording_hooks *hooks, struct profile *profile,
				 struct sink *sink)
{
	bool shows_progress = !options->quiet && !hooks->hides_progress;
	if (!wait_plan_is_on(&options->waiting))
		return run_pipeline(hooks->wrap ? hooks->wrap(hooks->context, source) : source,
				    shows_progress, profile, sink);
	struct source *evidence = wait_source_create(source, &options->waiting);
	struct sink *waits = wait_sink_create(&options->waiting, sink);
	struct error *error = run_pipeline(evidence, shows_progress, profile, waits);
	wait_sink_destroy(waits);
	evidence->destroy(evidence);
	return error;
}

static struct error *record_source(struct source *source, struct recording_options *options,
				   const struct recording_hooks *hooks, struct profile *profile,
				   struct sink *sink)
{
	running_source = source;
	struct error *error = sampler_start(source);
	if (!error && hooks->started)
		error = hooks->started(hooks->context, source);
	if (!error)
		error = read_source(source, options, hooks, profile, sink);
	if (!error && hooks->finished)
		error = hooks->finished(hooks->context, profile);
	running_source = NULL;
	return error;
}

static struct error *prepare_command(const struct recording_options *options,
				     const struct recording_hooks *hooks, struct child *child,
				     struct asked_maps *asked)
{
	const struct target *target = &options->target;
	bool only_keeps_time = target->pids.count || target->tids.count || target->user ||
			       target->cgroups.count || target->container;
	CLEANUP(text_vector_deinit) text_vector environment = { 0 };
	if (!options->no_runtime_env && !only_keeps_time)
		*asked = jit_environment(target->command, &environment);
	TRY(child_prepare(child, target->command,
			  &(struct child_options){ hooks->stdout_to_stderr, &environment }));
	asked->are_kept = hooks->keeps_perf_maps;
	asked->command_pid = child->pid;
	return NULL;
}

static struct error *record_target(struct recording_options *options, struct invocation *call,
				   const struct recording_hooks *hooks, event_list *events,
				   struct profile *profile, struct sink *sink)
{
	struct child child = { 0 };
	struct asked_maps asked = { 0 };
	if (options->target.command)
		TRY(prepare_command(options, hooks, &child, &asked));
	struct source *source = NULL;
	struct error *error =
		sampler_create(&options->sampler, events, &options->target, &child, &source);
	if (error) {
		child_deinit(&child);
		return error;
	}
	source->asked_maps = asked;
	note_command_line(call->argv, &source->facts);
	struct sigaction before[ARRAY_SIZE(stop_signals)];
	catch_stop_signals(before);
	error = record_source(source, options, hooks, profile, sink);
	source->destroy(source);
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++)
		sigaction(stop_signals[i], &before[i], NULL);

	/* A full disk is no reason to harm the program; one that only keeps time is of no use now.
	 */
	if (error && !child_poll(&child) && !target_is_running(&options->target)) {
		warning("%s; the recording has ended, and %s goes on", error->message, child.name);
		child_wait(&child);
	}
	end_command(&child);
	call->exit_status = child.exit_status;
	return error;
}

bool recording_has_target(const struct recording_options *options, const struct invocation *call)
{
	return call->word_count || target_is_running(&options->target);
}

struct error *recording_run(struct recording_options *options, struct invocation *call,
			    const struct recording_hooks *hooks, struct profile *profile,
			    struct sink *sink)
{
	TRY(target_finish(&options->target, call));
	if (options->sampler.frequency && options->sampler.period)
		return error_usage("-F and -c cannot be used together");
	CLEANUP(event_list_deinit) event_list events = { 0 };
	TRY(events_parse_all(&options->events, &events));
	if (options->add_events)
		TRY(options->add_events(options->add_events_context, &events));
	if (wait_plan_is_on(&options->waiting) && hooks->wrap)
		return error_usage(
			"--wall and --off-cpu make their samples after unwinding, so stack copies cannot be kept");
	if (wait_plan_is_on(&options->waiting))
		TRY(wait_plan_prepare(&options->waiting, &options->target, &options->sampler,
				      &events));
	if (events.count > MOST_EVENTS)
		return error_usage("%zu events were chosen, and a recording holds at most %d",
				   events.count, MOST_EVENTS);
	return record_target(options, call, hooks, &events, profile, sink);
}

void recording_print_verdict(const struct profile *profile)
{
	struct verdict verdict;
	verdict_init(&verdict, profile);
	AUTO_OUTPUT struct output output = output_to(STDERR_FILENO, "standard error");
	verdict_write(&verdict, "sear: ", &output);
	error_destroy(output_flush(&output));
	verdict_deinit(&verdict);
}
