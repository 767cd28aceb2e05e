#include "cmd/console.h"
#include "cmd/sched_reading.h"
#include "view/sched_history.h"
#include "view/sched_tables.h"

struct settings {
	struct sched_options sched;
	struct history_options history;
	bool only_summary, with_summary;
};

struct timehist {
	const struct settings *settings;
	struct sched_reading *reading;
	struct sched_history history;
	totals_by_task totals;
	bool has_begun;
};

static void add_step(void *context, const struct schedule *schedule, const struct sched_step *step)
{
	struct timehist *timehist = context;
	task_totals_add_step(&timehist->totals, step);
	if (timehist->settings->only_summary)
		return;
	if (timehist->settings->sched.is_json && !timehist->has_begun)
		output_text(timehist->history.out, "{\"events\":[");
	timehist->has_begun = true;
	sched_history_write(&timehist->history, schedule, step);
	timehist->reading->schedule.sink.is_done = timehist->history.out->failure != 0;
}

static void write_end(struct output *out, const struct timehist *timehist)
{
	const struct settings *settings = timehist->settings;
	const struct schedule *schedule = &timehist->reading->schedule;
	if (settings->sched.is_json) {
		output_text(out, timehist->has_begun ? "\n]," : "{\"events\":[],");
		runtime_summary_write_json(out, schedule, &timehist->totals);
		output_text(out, "}\n");
	} else if (settings->only_summary || settings->with_summary) {
		runtime_summary_write(out, schedule, &timehist->totals);
	} else if (!timehist->history.lines) {
		console_say("none of the %" PRIu64 " switches passes the filters",
			    schedule->switches);
	}
}

static struct error *run(struct invocation *call)
{
	struct settings *settings = call->settings;
	settings->history.is_json = settings->sched.is_json;
	CLEANUP(sched_reading_deinit) struct sched_reading reading;
	struct timehist timehist = { settings, &reading, { call->out, &settings->history } };
	sched_reading_init(&reading, &settings->sched, add_step, &timehist);
	reading.schedule.sink.needs_names =
		settings->history.shows_stacks && !settings->only_summary;
	reading.schedule.sink.ignores_stacks = !reading.schedule.sink.needs_names;
	if (!settings->sched.is_json)
		console_start_pager(call->out);
	struct error *error = sched_reading_run_switches(&reading);
	if (!error)
		write_end(call->out, &timehist);
	vector_deinit(&timehist.totals);
	return error;
}

#define FIELD(name) offsetof(struct settings, name)

static const struct option options[] = {
	{ 's', "summary", NULL, option_flag, FIELD(only_summary), "only each task's totals" },
	{ 'S', "with-summary", NULL, option_flag, FIELD(with_summary), "the totals too" },
	{ 'w', "wakeups", NULL, option_flag, FIELD(history.shows_wakeups), "also who woke whom" },
	{ 'M', "migrations", NULL, option_flag, FIELD(history.shows_migrations),
	  "also moves to another CPU" },
	{ 'n', "next", NULL, option_flag, FIELD(history.shows_next), "the task that got the CPU" },
	{ 0, "state", NULL, option_flag, FIELD(history.shows_state),
	  "the state that the task was left in: R, S, D..." },
	{ 'V', "cpu-visual", NULL, option_flag, FIELD(history.shows_cpus),
	  "a column for each CPU" },
	{ 'g', "call-graph", NULL, option_flag, FIELD(history.shows_stacks),
	  "stacks, if they were recorded; on unless --no-call-graph" },
	{ 0, "max-stack", "N", option_unsigned, FIELD(history.stack_depth),
	  "this many frames of each; 5" },
	{ 0 },
};

static const struct command command = {
	.name = "sched timehist",
	.summary = "list each run of each task, with its wait and its delay",
	.usage = "[-i FILE] [OPTIONS]",
	.examples = "sear sched timehist --wakeups --state --max-stack 20\n"
		    "sear sched timehist -s",
	.syntax = { SCHED_GROUPS(options, FIELD(sched), NULL), SCHED_REFUSED " -I --idle-hist" },
	.settings_size = sizeof(struct settings),
	.defaults =
		&(const struct settings){ .history = { .shows_stacks = true, .stack_depth = 5 } },
	.run = run,
};
REGISTER_COMMAND(command);
