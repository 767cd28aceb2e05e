#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <spawn.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "cmd/console.h"
#include "cmd/event_options.h"
#include "cmd/target_options.h"
#include "count/event_set.h"
#include "count/layout.h"
#include "count/run.h"

#define INTERVALS_A_HEADING 25
#define NO_DESCRIPTOR UINT64_MAX

enum grouping { GROUPING_BY_LOCALE, GROUPING_ALWAYS, GROUPING_NEVER };

struct settings {
	struct target target;
	struct event_choice choice;
	text_vector each_cgroup;
	bool per[PER_NODE + 1];
	u64 repeats, delay, interval, most_intervals;
	bool no_scale, no_merge, syncs, verbose;
	const char *before, *after;
	const char *path, *separator;
	u64 descriptor;
	enum grouping grouping;
	bool appends, is_json, shows_each_run, clears, sums_intervals;
};

struct session {
	const struct settings *settings;
	event_list events;
	struct ledger ledger;
	struct layout layout;
	struct output output;
	locale_t locale;
	bool has_started;
	u64 intervals;
};

static void session_deinit(struct session *session)
{
	if (session->locale) {
		uselocale(LC_GLOBAL_LOCALE);
		freelocale(session->locale);
	}
	if (session->settings->path && session->output.fd > STDERR_FILENO)
		close(session->output.fd);
	output_deinit(&session->output);
	vector_deinit(&session->layout.metrics);
	ledger_deinit(&session->ledger);
	event_list_deinit(&session->events);
}

static bool names_threads(const struct target *target)
{
	return target->pids.count || target->tids.count || target->user;
}

static bool is_per_cpu(const struct target *target)
{
	return !names_threads(target) && (!target->command || target_is_running(target));
}

static struct error *choose_aggregation(const struct settings *settings, enum aggregation *chosen)
{
	const struct target *target = &settings->target;
	for (enum aggregation each = PER_THREAD; each <= PER_NODE; each++) {
		if (settings->per[each] && *chosen != PER_TARGET)
			return error_usage("give only one of -A and the --per- options");
		*chosen = settings->per[each] ? each : *chosen;
	}
	if (*chosen >= PER_CPU && !is_per_cpu(target))
		return error_usage("counts by CPU, core, die, socket or node need -a, -C or -G");
	bool is_partial = target->cpus.count || target->cgroups.count;
	if (*chosen == PER_THREAD && !names_threads(target) && (!is_per_cpu(target) || is_partial))
		return error_usage("--per-thread needs -p, -t, -u or --container, or -a alone");
	return NULL;
}

static struct error *check_settings(const struct settings *settings)
{
	const struct target *target = &settings->target;
	const char *first = target->command ? target->command[0] : "";
	if (text_equal(first, "record") || text_equal(first, "report"))
		return error_hint(error_usage("perf's 'stat %s' is not supported", first),
				  "-j or -x with -o FILE keeps the counts");
	if (target->cpus.count && names_threads(target))
		return error_usage("-C cannot be combined with -p, -t or -u");
	if (settings->repeats != 1 && !target->command && !target->duration)
		return error_usage("-r needs a command, or --timeout");
	if (settings->shows_each_run && settings->repeats < 2)
		return error_usage("--table needs -r with 2 or more");
	if (settings->interval && settings->interval < NS_PER_MS)
		return error_usage("the shortest interval is 1 ms");
	if (!settings->interval &&
	    (settings->most_intervals || settings->clears || settings->sums_intervals))
		return error_usage("--interval-count, --interval-clear and --summary need -I");
	if (settings->separator && settings->is_json)
		return error_usage("-x and -j exclude each other");
	if (settings->grouping == GROUPING_ALWAYS && (settings->separator || settings->is_json))
		return error_usage("-B is only for the text layout, not for -x or -j");
	if (settings->path && settings->descriptor != NO_DESCRIPTOR)
		return error_usage("-o and --log-fd exclude each other");
	return NULL;
}

/* A file is emptied only once counting has begun. */
static struct error *open_output(struct session *session)
{
	const struct settings *settings = session->settings;
	const char *path = settings->path;
	if (path && text_equal(path, "-")) {
		session->output = output_to(STDOUT_FILENO, "standard output");
	} else if (path) {
		int mode = settings->appends ? O_APPEND : 0;
		session->output =
			output_to(open(path, O_WRONLY | O_CREAT | O_CLOEXEC | mode, 0666), path);
		if (session->output.fd < 0)
			return error_system(errno, "cannot write %s", path);
	} else if (settings->descriptor != NO_DESCRIPTOR) {
		session->output = output_to((int)MIN(settings->descriptor, INT32_MAX), "--log-fd");
		if (fcntl(session->output.fd, F_GETFD) < 0)
			return error_system(errno, "cannot use --log-fd %d", session->output.fd);
	}
	return NULL;
}

static void begin_output(void *context)
{
	struct session *session = context;
	const struct settings *settings = session->settings;
	if (!session->has_started && settings->path && !text_equal(settings->path, "-")) {
		/* A pipe or a terminal cannot be emptied, and need not be. */
		if (!settings->appends && ftruncate(session->output.fd, 0) < 0 && errno != EINVAL)
			session->output.failure = errno;
		char date[32];
		if (!settings->is_json)
			output_format(&session->output, "# started on %s\n",
				      ctime_r(&(time_t){ time(NULL) }, date));
	}
	session->has_started = true;
}

static void choose_layout(struct session *session)
{
	const struct settings *settings = session->settings;
	struct layout *layout = &session->layout;
	layout->output = &session->output;
	layout->separator = settings->separator;
	if (layout->separator && text_equal(layout->separator, "\\t"))
		layout->separator = "\t";
	layout->is_json = settings->is_json;
	layout->shows_deviation = settings->repeats > 1;
	layout->shows_each_run = settings->shows_each_run;
	layout->hides_zeros = settings->per[PER_THREAD] && is_per_cpu(&settings->target);
	layout->follows_intervals = settings->interval;
	layout->thousands = "";
	if (layout->separator || layout->is_json || settings->grouping == GROUPING_NEVER)
		return;
	session->locale = newlocale(LC_NUMERIC_MASK, "", (locale_t)0);
	if (session->locale) {
		uselocale(session->locale);
		layout->thousands = nl_langinfo_l(THOUSEP, session->locale);
	}
	if (!*layout->thousands && settings->grouping == GROUPING_ALWAYS)
		layout->thousands = ",";
}

static void write_numbers(struct output *title, const char *what, const int_vector *numbers)
{
	output_text(title, what);
	vector_each(number, numbers)
		output_format(title, "%s%d", number > numbers->items ? "," : "", *number);
}

static void write_title(struct output *title, const struct target *target)
{
	if (target->pids.count)
		write_numbers(title, "process id '", &target->pids);
	else if (target->tids.count)
		write_numbers(title, "thread id '", &target->tids);
	else if (target->user)
		output_format(title, "user '%s", target->user);
	else if (target->container)
		output_format(title, "container '%s", target->container);
	else if (target->cpus.count)
		write_numbers(title, "'CPU(s) ", &target->cpus);
	else if (is_per_cpu(target))
		output_text(title, "'system wide");
	else
		for (char **word = target->command; *word; word++)
			output_format(title, "%c%s", word == target->command ? '\'' : ' ', *word);
	output_char(title, '\'');
}

static struct error *write_interval(void *context, u64 time, u64 length)
{
	struct session *session = context;
	bool clears = session->settings->clears;
	if (clears)
		output_text(&session->output, "\033[H\033[2J");
	layout_write_interval(&session->layout, &session->ledger, time, length,
			      clears || session->intervals++ % INTERVALS_A_HEADING == 0);
	return output_flush(&session->output);
}

static struct error *write_totals(struct session *session, const struct count_outcome *outcome)
{
	const struct settings *settings = session->settings;
	AUTO_OUTPUT struct output title = OUTPUT_IN_MEMORY;
	write_title(&title, &settings->target);
	if (!settings->interval || settings->sums_intervals)
		layout_write_totals(&session->layout, &session->ledger, output_contents(&title),
				    outcome->has_usage ? &outcome->usage : NULL);
	ledger_forget_runs(&session->ledger);
	return output_flush(&session->output);
}

static struct error *run_shell(const char *flag, const char *line)
{
	if (!line)
		return NULL;
	pid_t pid;
	int code = posix_spawn(&pid, "/bin/sh", NULL, NULL,
			       (char *[]){ "sh", "-c", (char *)line, NULL }, environ);
	if (code)
		return error_system(code, "cannot run %s", flag);
	int status = 0;
	TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	return status ? error_new("the command of %s failed: %s", flag, line) : NULL;
}

static void explain_events(const event_list *events)
{
	vector_each(event, events)
		if (!event->tool)
			console_say("%s: type %u, config %#" PRIx64 ", config1 %#" PRIx64
				    ", config2 %#" PRIx64,
				    event->name, event->attr.type, (u64)event->attr.config,
				    (u64)event->attr.config1, (u64)event->attr.config2);
}

static struct error *repeat_runs(struct session *session, struct invocation *call)
{
	const struct settings *settings = session->settings;
	struct count_plan plan = {
		.target = &settings->target,
		.events = &session->events,
		.ledger = &session->ledger,
		.explains = settings->verbose,
		.pairs_cgroups = !settings->each_cgroup.count && !settings->target.container &&
				 settings->target.cgroups.count == session->events.count,
		.delay = settings->delay,
		.interval = settings->interval,
		.most_intervals = settings->most_intervals,
		.context = session,
		.started = begin_output,
		.interval_ended = write_interval,
	};
	for (u64 number = 1;; number++, plan.explains = false) {
		TRY(run_shell("--pre", settings->before));
		if (settings->syncs)
			sync();
		struct count_outcome outcome;
		struct error *error = count_run(&plan, &outcome);
		call->exit_status = outcome.exit_status;
		TRY(error);
		if (outcome.signal)
			console_say("%s: %s", call->words[0], strsignal(outcome.signal));
		error = run_shell("--post", settings->after);
		bool is_last = error || number == settings->repeats || outcome.was_interrupted;
		if (is_last || !settings->repeats)
			error = error_first(error, write_totals(session, &outcome));
		if (is_last || error)
			return error;
	}
}

static struct error *run_stat(struct invocation *call)
{
	struct settings *settings = call->settings;
	TRY(target_finish(&settings->target, call));
	vector_each(cgroup, &settings->each_cgroup)
		vector_push(&settings->target.cgroups, text_copy(*cgroup));
	TRY(check_settings(settings));
	CLEANUP(session_deinit)
	struct session session = { settings, .output = output_to(STDERR_FILENO, "standard error") };
	session.ledger = (struct ledger){ .events = &session.events,
					  .scales = !settings->no_scale,
					  .merges_units = !settings->no_merge };
	ledger_init(&session.ledger);
	TRY(choose_aggregation(settings, &session.ledger.aggregation));
	TRY(event_set_build(&settings->choice, is_per_cpu(&settings->target), &session.events,
			    &session.layout.metrics));
	if (settings->verbose)
		explain_events(&session.events);
	TRY(open_output(&session));
	choose_layout(&session);
	return repeat_runs(&session, call);
}

static struct error *option_grouping(void *field, const char *text, bool negated)
{
	*(enum grouping *)field = negated ? GROUPING_NEVER : GROUPING_ALWAYS;
	return NULL;
}

#define FIELD(name) offsetof(struct settings, name)

static const struct option event_options[] = {
	{ 'e', "event", "EVENTS", option_texts, FIELD(choice.texts),
	  "what to count; 'sear list' shows the events" },
	{ 0, "filter", "FILTER", option_event_filter, FIELD(choice.texts),
	  "count the tracepoints of the last -e only when this holds" },
	{ 'd', "detailed", NULL, option_counter, FIELD(choice.detail),
	  "add cache events; -dd and -ddd add more" },
	{ 'M', "metrics", "NAMES", option_words, FIELD(choice.metrics),
	  "ratios such as IPC; 'sear list metric' shows them" },
	{ 'g', "group", NULL, option_flag, FIELD(choice.is_one_group),
	  "count all events at the same times" },
	{ 'n', "null", NULL, option_flag, FIELD(choice.counts_nothing), "measure only the time" },
	{ 0, "all-user", NULL, option_flag, FIELD(choice.only_user), "count only in user space" },
	{ 0, "all-kernel", NULL, option_flag, FIELD(choice.only_kernel),
	  "count only in the kernel" },
	{ 0, "no-scale", NULL, option_flag, FIELD(no_scale),
	  "do not scale up the counts of events that took turns" },
	{ 0 },
};

static const struct option run_options[] = {
	{ 'r', "repeat", "N", option_unsigned, FIELD(repeats),
	  "run N times and show means and deviations; 0 is forever" },
	{ 0, "table", NULL, option_flag, FIELD(shows_each_run), "with -r, list each run's time" },
	{ 0, "pre", "COMMAND", option_text, FIELD(before), "a shell command before each run" },
	{ 0, "post", "COMMAND", option_text, FIELD(after), "a shell command after each run" },
	{ 'S', "sync", NULL, option_flag, FIELD(syncs), "call sync() before each run" },
	{ 'D', "delay", "MS", option_milliseconds, FIELD(delay), "begin counting this much later" },
	{ 0, "timeout", "MS", option_milliseconds, FIELD(target.duration),
	  "stop after this long, and end the command" },
	{ 'I', "interval-print", "MS", option_milliseconds, FIELD(interval),
	  "print the counts of each interval" },
	{ 0, "interval-count", "N", option_unsigned, FIELD(most_intervals),
	  "stop after N intervals" },
	{ 0, "interval-clear", NULL, option_flag, FIELD(clears),
	  "clear the screen before each interval" },
	{ 0, "summary", NULL, option_flag, FIELD(sums_intervals),
	  "print the totals after the intervals" },
	{ 0 },
};

static const struct option output_options[] = {
	{ 'A', "no-aggr", NULL, option_flag, FIELD(per[PER_CPU]), "a line for each CPU" },
	{ 0, "per-core", NULL, option_flag, FIELD(per[PER_CORE]), "a line for each core" },
	{ 0, "per-die", NULL, option_flag, FIELD(per[PER_DIE]), "a line for each die" },
	{ 0, "per-socket", NULL, option_flag, FIELD(per[PER_SOCKET]), "a line for each socket" },
	{ 0, "per-node", NULL, option_flag, FIELD(per[PER_NODE]), "a line for each NUMA node" },
	{ 0, "per-thread", NULL, option_flag, FIELD(per[PER_THREAD]), "a line for each thread" },
	{ 0, "for-each-cgroup", "NAMES", option_words, FIELD(each_cgroup),
	  "count every event in each of these cgroups" },
	{ 0, "no-merge", NULL, option_flag, FIELD(no_merge),
	  "a line for each of a PMU's numbered units" },
	{ 'x', "field-separator", "TEXT", option_text, FIELD(separator),
	  "print values separated by this" },
	{ 'j', "json-output", NULL, option_flag, FIELD(is_json), "print a JSON object a line" },
	{ 'B', "big-num", NULL, option_grouping, FIELD(grouping),
	  "separate thousands, even if the locale does not" },
	{ 'o', "output", "FILE", option_text, FIELD(path),
	  "write here instead of standard error; - is standard output" },
	{ 0, "append", NULL, option_flag, FIELD(appends), "add to the file of -o" },
	{ 0, "log-fd", "N", option_unsigned, FIELD(descriptor), "write to this descriptor" },
	{ 'v', "verbose", NULL, option_flag, FIELD(verbose),
	  "show how each event is encoded, and why one is not supported" },
	{ 0 },
};

static const struct command command = {
	.name = "stat",
	.summary = "count events",
	.usage = "[OPTIONS] [--] COMMAND...\n[OPTIONS] -p PID|-a [-- sleep SECONDS]",
	.examples = "sear stat make\n"
		    "sear stat -r 10 -e cycles,instructions ./program\n"
		    "sear stat -e 'syscalls:sys_enter_*' -p 1234 -- sleep 5\n"
		    "sear stat -a -I 1000 -x,",
	.syntax.groups = (const struct option_group[]){ { "Events", event_options },
							{ "Target", target_options, FIELD(target) },
							{ NULL, duration_options, FIELD(target) },
							{ "Runs and intervals", run_options },
							{ "Output", output_options },
							{ 0 } },
	.syntax.refused = "-T --transaction --control --cputype --hybrid-merge --iostat "
			  "--metric-no-group --metric-no-merge --metric-only --no-csv-summary "
			  "--percore-show-thread --quiet --smi-cost --td-level --topdown",
	.syntax.stops_at_word = true,
	.settings_size = sizeof(struct settings),
	.defaults = &(const struct settings){ .repeats = 1, .descriptor = NO_DESCRIPTOR },
	.run = run_stat,
};
REGISTER_COMMAND(command);
