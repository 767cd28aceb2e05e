#include "cmd/console.h"
#include "cmd/sched_reading.h"
#include "view/sched_tables.h"

struct settings {
	struct sched_options sched;
	text_vector keys;
	bool keeps_tasks_apart;
};

static void add_step(void *context, const struct schedule *schedule, const struct sched_step *step)
{
	task_totals_add_step(context, step);
}

static struct error *run(struct invocation *call)
{
	const struct settings *settings = call->settings;
	TRY(latency_check_keys(&settings->keys));
	AUTO_VECTOR totals_by_task totals = { 0 };
	CLEANUP(sched_reading_deinit) struct sched_reading reading;
	sched_reading_init(&reading, &settings->sched, add_step, &totals);
	TRY(sched_reading_run_switches(&reading));
	const struct schedule *schedule = &reading.schedule;
	if (schedule->has_switch_records && schedule->unseen_wakeups)
		console_say(
			"%" PRIu64
			" wakeups are not in the recording, so the delays after them are left out; 'sear sched record -a' sees all",
			schedule->unseen_wakeups);
	AUTO_VECTOR latency_rows rows = { 0 };
	latency_list(schedule, &totals, !settings->keeps_tasks_apart, &settings->keys, &rows);
	if (settings->sched.is_json) {
		latency_write_json(call->out, schedule, &rows);
	} else {
		console_start_pager(call->out);
		latency_write(call->out, schedule, &rows);
	}
	return NULL;
}

#define FIELD(name) offsetof(struct settings, name)

static const struct option options[] = {
	{ 's', "sort", "KEYS", option_words, FIELD(keys),
	  "any of avg (the default), max, switch, runtime and pid" },
	{ 'p', "pids", NULL, option_flag, FIELD(keeps_tasks_apart),
	  "a line for each thread, not for each name" },
	{ 0, "CPU", "CPUS", option_numbers, FIELD(sched.reading.filter.cpus) },
	{ 0 },
};

static const struct option_group groups[] = {
	{ "Options", options },
	SCHED_OPTION_GROUPS(FIELD(sched), "p"),
	{ 0 },
};

static const struct command command = {
	.name = "sched latency",
	.summary = "show how long each task waited for a CPU",
	.usage = "[-i FILE] [OPTIONS]",
	.examples = "sear sched latency --sort max --pids",
	.syntax = { groups, SCHED_REFUSED },
	.settings_size = sizeof(struct settings),
	.run = run,
};
REGISTER_COMMAND(command);
