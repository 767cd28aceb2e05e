#include <signal.h>
#include <sys/stat.h>

#include "analysis/browse/collector.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/threads.h"
#include "cmd/console.h"
#include "cmd/input_file.h"
#include "cmd/progress.h"
#include "cmd/recording.h"
#include "cmd/served_files.h"

#define VERDICT_INTERVAL NS_PER_SECOND

struct settings {
	struct input_options input;
	struct recording_options recording;
	const char *listen;
	u64 keep;
	bool is_diff;
};

struct live {
	struct catalogue catalogue;
	struct collector collector;
	struct browsed *browsed;
	struct server *server;
	struct output *out;
	u64 next_verdict;
};

static const int stop_signals[] = { SIGINT, SIGTERM, SIGHUP };
static struct sigaction earlier_actions[NSIG];
static volatile sig_atomic_t was_stopped;

/* A recording has handlers of its own, which must run too. */
static void note_stop(int number, siginfo_t *info, void *context)
{
	was_stopped = true;
	if (earlier_actions[number].sa_flags & SA_SIGINFO)
		earlier_actions[number].sa_sigaction(number, info, context);
}

static void watch_stop_signals(void)
{
	const struct sigaction action = { .sa_sigaction = note_stop,
					  .sa_flags = SA_SIGINFO | SA_RESTART };
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++) {
		int number = stop_signals[i];
		sigaction(number, NULL, &earlier_actions[number]);
		if (number != SIGHUP || earlier_actions[number].sa_handler != SIG_IGN)
			sigaction(number, &action, NULL);
	}
}

static void wait_for_stop(void)
{
	sigset_t blocked, before;
	sigemptyset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++)
		sigaddset(&blocked, stop_signals[i]);
	pthread_sigmask(SIG_BLOCK, &blocked, &before);
	while (!was_stopped)
		sigsuspend(&before);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	/* The server may be reading a large file: a second Ctrl-C does not wait for that. */
	signal(SIGINT, SIG_DFL);
}

static struct error *announce(struct server *server, struct catalogue *catalogue,
			      struct output *out)
{
	progress_end();
	watch_stop_signals();
	TRY(server_start(server, catalogue));
	if (server_is_exposed(server))
		console_say("other machines can connect, and nothing is encrypted");
	console_say("open this in a browser; Ctrl-C ends it");
	output_format(out, "%s\n", server_url(server));
	return output_flush(out);
}

static struct error *open_live(struct catalogue *catalogue, const char *file, const char *before,
			       struct browsed **browsed)
{
	*browsed = CONTAINER_OF(catalogue, struct live, catalogue)->browsed;
	return NULL;
}

static struct error *start_live(void *context, struct source *source)
{
	struct live *live = context;
	return announce(live->server, &live->catalogue, live->out);
}

/* While an answer is being made the samples wait, so that a slow one loses none. */
static struct error *publish(struct sink *sink, struct profile *profile)
{
	struct live *live = CONTAINER_OF(sink, struct live, collector.sink);
	if (pthread_mutex_trylock(&live->browsed->lock) != 0)
		return NULL;
	collector_flush(&live->collector, profile, &live->browsed->store);
	if (clock_now() >= live->next_verdict) {
		collector_describe(&live->collector, profile, &live->browsed->store);
		live->next_verdict = clock_now() + VERDICT_INTERVAL;
	}
	pthread_mutex_unlock(&live->browsed->lock);
	return NULL;
}

static struct error *finish_live(void *context, struct profile *profile)
{
	struct live *live = context;
	HOLD_LOCK(&live->browsed->lock);
	collector_flush(&live->collector, profile, &live->browsed->store);
	collector_describe(&live->collector, profile, &live->browsed->store);
	live->browsed->is_live = false;
	return NULL;
}

static char *name_target(const struct target *target, const struct invocation *call)
{
	if (target->container)
		return text_copy(target->container);
	if (target->pids.count)
		return text_format("process %d", *target->pids.items);
	return text_copy(target_is_running(target) ? "live recording" : path_base(*call->words));
}

static struct error *serve_live(struct settings *settings, struct invocation *call)
{
	struct live live = { { .open = open_live }, .out = call->out };
	TRY(server_create(settings->listen, &live.server));
	live.browsed = browsed_create();
	live.browsed->is_live = true;
	collector_init(&live.collector);
	live.collector.sink.tick = publish;
	live.collector.most_samples = settings->keep;
	live.collector.hides_inlined = settings->input.naming.no_inline;
	AUTO_FREE char *name = name_target(&settings->recording.target, call);
	collector_begin(&live.collector, &live.browsed->store, name);
	CLEANUP(profile_deinit) struct profile profile;
	profile_init(&profile);
	struct recording_hooks hooks = { .started = start_live,
					 .finished = finish_live,
					 .context = &live,
					 .stdout_to_stderr = true };
	struct error *error =
		recording_run(&settings->recording, call, &hooks, &profile, &live.collector.sink);
	if (!error && !was_stopped) {
		watch_stop_signals();
		if (!settings->recording.quiet)
			recording_print_verdict(&profile);
		console_say("the recording has ended; it is served until Ctrl-C");
		wait_for_stop();
	}
	server_destroy(live.server);
	collector_deinit(&live.collector);
	browsed_destroy(live.browsed);
	return error;
}

static struct error *choose_files(struct served_files *files, const struct settings *settings,
				  const struct invocation *call)
{
	struct input_options input = settings->input;
	if (call->word_count)
		input.paths = (text_vector){ call->words + settings->is_diff, 1 };
	const char *path = input.paths.count ? *input.paths.items : ".";
	struct stat status;
	if (input.paths.count <= 1 && !settings->is_diff && stat(path, &status) == 0 &&
	    S_ISDIR(status.st_mode) && !input_is_directory_form(path))
		return served_files_offer(files, &settings->input, path);
	return served_files_read(files, &input, settings->is_diff ? *call->words : NULL);
}

static struct error *serve_files(const struct settings *settings, struct invocation *call)
{
	const struct recording_options *recording = &settings->recording;
	if (recording->target.duration || recording->events.count || recording->sampler.frequency ||
	    recording->sampler.period)
		return error_hint(error_usage("options for recording need something to record"),
				  "give a command after --, or -p PID");
	if (settings->is_diff && call->word_count != 2)
		return error_usage("--diff takes two recordings: sear serve --diff BEFORE AFTER");
	if (call->word_count && settings->input.paths.count)
		return error_usage("name the recording either with -i or without it");
	if (!settings->is_diff && call->word_count > 1)
		return error_hint(error_usage("serve takes one file or folder"),
				  "compare two with --diff, or put -- before a command to run");
	struct server *server;
	TRY(server_create(settings->listen, &server));
	CLEANUP(served_files_deinit) struct served_files files = { 0 };
	struct error *error = choose_files(&files, settings, call);
	if (!error)
		error = announce(server, &files.catalogue, call->out);
	if (!error)
		wait_for_stop();
	server_destroy(server);
	return error;
}

static bool has_command(const struct invocation *call)
{
	char **word = call->argv;
	while (*word && !text_equal(*word, "--"))
		word++;
	return *word && call->word_count && word[1] == *call->words;
}

static struct error *run_serve(struct invocation *call)
{
	struct settings *settings = call->settings;
	if (!has_command(call) && !target_is_running(&settings->recording.target))
		return serve_files(settings, call);
	if (settings->is_diff || settings->input.paths.count ||
	    (call->word_count && !has_command(call)))
		return error_usage("give either recordings to read, or a target to record");
	TRY(input_refuse_naming(&settings->input));
	return serve_live(settings, call);
}

#define FIELD(name) offsetof(struct settings, name)

static const struct option options[] = {
	{ 0, "listen", "ADDRESS", option_text, FIELD(listen),
	  "PORT, HOST or HOST:PORT (default: a free port of 127.0.0.1)" },
	{ 0, "diff", NULL, option_flag, FIELD(is_diff),
	  "show the second of two recordings, compared with the first" },
	{ 0, "keep", "SAMPLES", option_unsigned, FIELD(keep),
	  "of a live target, the most to keep (default 5000000; 0 keeps all)" },
	{ 0 },
};

static const struct option_group groups[] = {
	{ "Server", options },
	{ "Input", input_options, FIELD(input) },
	{ "Target", target_options, FIELD(recording.target), "i" },
	{ NULL, duration_options, FIELD(recording.target) },
	{ "Sampling", sampling_options, FIELD(recording), "k" },
	{ 0 },
};

static const struct command command = {
	.name = "serve",
	.summary = "explore recordings or a live target in a browser",
	.usage = "[OPTIONS] [FILE|FOLDER]\n"
		 "[OPTIONS] --diff BEFORE AFTER\n"
		 "[OPTIONS] -p PID\n"
		 "[OPTIONS] -- COMMAND...",
	.examples = "sear serve\n"
		    "sear serve profile.sear\n"
		    "sear serve --diff before.sear after.sear\n"
		    "sear serve --container web --listen 8080",
	.syntax = { .groups = groups },
	.takes_words = true,
	.settings_size = sizeof(struct settings),
	.defaults = &(const struct settings){ .keep = 5000000 },
	.run = run_serve,
};
REGISTER_COMMAND(command);
