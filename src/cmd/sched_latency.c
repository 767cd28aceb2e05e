#include "cmd/console.h"
#include "cmd/sched_reading.h"
#include "view/sched_tables.h"

struct settings {
	struct sched_options sched;
	text_vector keys;
	bool keeps_tasks_apart, counts_all_delays;
};

static void add_step(void *context, const struct schedule *schedule, const struct sched_step *step)
{
	if (schedule->perf_delays.is_on)
		task_totals_add_step_as_perf(context, step);
	else
		task_totals_add_step(context, step);
}

static void tell_of_omissions(const struct schedule *schedule, const totals_by_task *totals)
{
	u64 omitted = 0;
	for (size_t id = 1; id < totals->count; id++) {
		const struct task_totals *task = &totals->items[id];
		if (schedule->tasks.items[id].tid)
			omitted += task->own_delays - MIN(task->own_delays, task->delays);
	}
	if (omitted && !schedule->perf_delays.knows_preemption)
		console_say(
			"these are the totals of the perf that made the recording, which overlooks %" PRIu64
			" delays; --all-delays counts them",
			omitted);
	if (schedule->has_switch_records && schedule->unseen_wakeups)
		console_say(
			"%" PRIu64
			" wakeups are not in the recording, so the delays after them are left out; 'sear sched record --all-wakeups' sees them",
			schedule->unseen_wakeups);
}

static struct error *run(struct invocation *call)
{
	const struct settings *settings = call->settings;
	TRY(latency_check_keys(&settings->keys));
	AUTO_VECTOR totals_by_task totals = { 0 };
	CLEANUP(sched_reading_deinit) struct sched_reading reading;
	sched_reading_init(&reading, &settings->sched, add_step, &totals);
	reading.schedule.wants_perf_delays = !settings->counts_all_delays;
	TRY(sched_reading_run_switches(&reading));
	const struct schedule *schedule = &reading.schedule;
	tell_of_omissions(schedule, &totals);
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
	{ 0, "all-delays", NULL, option_flag, FIELD(counts_all_delays),
	  "in a recording of an older perf, also the delays that it overlooks" },
	{ 0, "CPU", "CPUS", option_numbers, FIELD(sched.reading.filter.cpus) },
	{ 0 },
};

static const struct command command = {
	.name = "sched latency",
	.summary = "show how long each task waited for a CPU",
	.usage = "[-i FILE] [OPTIONS]",
	.examples = "sear sched latency --sort max --pids",
	.syntax = { SCHED_GROUPS(options, FIELD(sched), "p"), SCHED_REFUSED },
	.settings_size = sizeof(struct settings),
	.run = run,
};
REGISTER_COMMAND(command);
