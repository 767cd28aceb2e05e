#include "cmd/sched_reading.h"

#include "cmd/console.h"

#define FIELD(name) offsetof(struct sched_options, name)

const struct option sched_reading_options[] = {
	{ 'p', "pid", "PIDS", option_numbers, FIELD(reading.filter.pids), "only these processes" },
	{ 't', "tid", "TIDS", option_numbers, FIELD(reading.filter.tids), "only these threads" },
	{ 'C', "cpu", "CPUS", option_numbers, FIELD(reading.filter.cpus),
	  "only these CPUs, such as 0,2-3" },
	{ 0, "container", "NAMES", option_words, FIELD(reading.filter.containers),
	  "only these containers, by name or id" },
	{ 0, "time", "START,STOP", option_text, FIELD(reading.filter.time),
	  "only this time, in seconds" },
	{ 0, "json", NULL, option_flag, FIELD(is_json), "write JSON" },
	{ 0 },
};

bool sched_reading_has_task(const struct sched_reading *reading, u32 id)
{
	const struct filter_options *filter = &reading->options->reading.filter;
	if (!filter->pids.count && !filter->tids.count && !filter->containers.count)
		return true;
	return filter_thread_passes(filter, &reading->profile,
				    reading->schedule.tasks.items[id].thread);
}

static void select_step(void *context, const struct schedule *schedule,
			const struct sched_step *step)
{
	const struct sched_reading *reading = context;
	const int_vector *cpus = &reading->options->reading.filter.cpus;
	if (!time_ranges_contain(&reading->times, step->time) ||
	    (cpus->count && !int_vector_contains(cpus, step->cpu)))
		return;
	if (sched_reading_has_task(reading, step->task) ||
	    (step->kind == SCHED_WAKE && sched_reading_has_task(reading, step->other)))
		reading->observe(reading->context, schedule, step);
	else if (step->kind == SCHED_RUN && reading->keeps_every_run)
		reading->observe(reading->context, schedule,
				 &(struct sched_step){ SCHED_RUN, step->time, step->cpu });
}

void sched_reading_init(struct sched_reading *reading, const struct sched_options *options,
			sched_observer *observe, void *context)
{
	*reading = (struct sched_reading){ .options = options,
					   .observe = observe,
					   .context = context };
	profile_init(&reading->profile);
	schedule_init(&reading->schedule, &reading->profile, select_step, reading);
}

void sched_reading_deinit(struct sched_reading *reading)
{
	schedule_deinit(&reading->schedule);
	time_ranges_deinit(&reading->times);
	profile_deinit(&reading->profile);
}

struct error *sched_reading_run(struct sched_reading *reading)
{
	const struct reading_options *options = &reading->options->reading;
	if (options->input.paths.count > 1)
		return error_usage("a schedule is of one recording: give -i once");
	if (options->filter.time)
		TRY(time_ranges_parse(&reading->times, options->filter.time));
	if (reading->times.are_shares)
		return error_usage("--time takes seconds here, such as 12.5,13");
	struct input_options input = options->input;
	input.only_fields = true;
	TRY(input_read(&input, &reading->profile, &reading->schedule.sink));
	schedule_finish(&reading->schedule);
	if (reading->profile.lost)
		console_say(
			"%" PRIu64
			" records were lost, so times around them are missing or wrong: record with a larger -m",
			reading->profile.lost);
	else if (reading->schedule.gaps > reading->schedule.switches / 100)
		console_say(
			"%" PRIu64
			" runs have no start in the recording, and count as 0 ms: record with --switch-events, or with -a",
			reading->schedule.gaps);
	return NULL;
}

struct error *sched_reading_run_switches(struct sched_reading *reading)
{
	TRY(sched_reading_run(reading));
	if (!reading->schedule.switches)
		return error_hint(
			error_new("the recording has no context switches"),
			"its tasks never ran, or it is another kind; make one with: sear sched record -- ./program");
	return NULL;
}
