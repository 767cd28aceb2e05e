#include "view/timechart.h"

#include "base/text.h"
#include "cmd/console.h"
#include "cmd/result_file.h"
#include "cmd/sched_reading.h"

#define MIN_WIDTH 200
#define MAX_WIDTH 100000

struct settings {
	struct sched_options sched;
	struct timechart_style style;
	const char *output, *highlight;
	text_vector processes;
	u64 fewest_tasks, io_merge_distance;
	bool only_power, only_tasks, skips_eagain;
};

/* The chart cuts its spans at the ends of --time, where the reading would drop them whole. */
static struct error *take_time(struct sched_options *options, struct timechart *chart)
{
	CLEANUP(time_ranges_deinit) struct time_ranges times = { 0 };
	if (!options->reading.filter.time)
		return NULL;
	TRY(time_ranges_parse(&times, options->reading.filter.time));
	if (times.are_shares || times.ranges.count != 1)
		return error_usage("--time takes one span in seconds here, such as 12.5,13");
	chart->from = times.ranges.items[0].first;
	chart->to = times.ranges.items[0].last;
	options->reading.filter.time = NULL;
	return NULL;
}

static struct error *explain_emptiness(const struct settings *settings,
				       const struct schedule *schedule)
{
	if (settings->only_power)
		return error_hint(error_new("the recording has no power states"),
				  "record them with: sear timechart record -a");
	if (schedule->switches || settings->processes.count)
		return error_new("nothing in the recording passes the filters");
	return error_hint(error_new("the recording has no context switches and no I/O calls"),
			  "make one with: sear timechart record -- ./program");
}

static struct error *draw(const struct settings *settings, const struct timechart *chart,
			  const struct schedule *schedule, struct output *out)
{
	const struct lane_choice choice = {
		.hides_cpus = settings->only_power,
		.hides_power = settings->only_tasks,
		.hides_tasks = settings->only_power || !settings->fewest_tasks,
		.processes = &settings->processes,
		.fewest_tasks = settings->sched.is_json ? UINT64_MAX : settings->fewest_tasks,
	};
	AUTO_VECTOR lane_list lanes = { 0 };
	struct timechart_style style = settings->style;
	style.hidden_tasks = timechart_choose_lanes(chart, schedule, &choice, &lanes);
	if (!lanes.count || (settings->processes.count && (*vector_last(&lanes))->kind < LANE_TASK))
		return explain_emptiness(settings, schedule);
	if (settings->highlight && !parse_duration(settings->highlight, 1, &style.highlight_length))
		style.highlight_name = settings->highlight;
	if (settings->sched.is_json)
		timechart_write_json(out, chart, schedule, &lanes);
	else
		timechart_write_svg(out, chart, schedule, &lanes, &style);
	return NULL;
}

static struct error *run(struct invocation *call)
{
	struct settings *settings = call->settings;
	if (settings->only_power && settings->only_tasks)
		return error_usage("-P and -T cannot be used together");
	if (settings->style.width < MIN_WIDTH || settings->style.width > MAX_WIDTH)
		return error_usage("--width is between %d and %d pixels", MIN_WIDTH, MAX_WIDTH);
	CLEANUP(timechart_deinit)
	struct timechart chart = { .io_merge_distance = settings->io_merge_distance,
				   .skips_eagain = settings->skips_eagain };
	TRY(take_time(&settings->sched, &chart));
	const char *usual_output = settings->sched.is_json ? "-" : "output.svg";
	CLEANUP(result_file_deinit) struct result_file result;
	TRY(result_file_open(&result, settings->output ? settings->output : usual_output,
			     &settings->sched.reading.input.paths, call->out));
	CLEANUP(sched_reading_deinit) struct sched_reading reading;
	sched_reading_init(&reading, &settings->sched, timechart_add_step, &chart);
	reading.schedule.sink.needs_names = true;
	TRY(sched_reading_run(&reading));
	timechart_finish(&chart, &reading.schedule);
	TRY(draw(settings, &chart, &reading.schedule, result.out));
	TRY(result_file_finish(&result));
	if (result.path)
		console_say("wrote %s, of %.3f s", result.path,
			    (double)(chart.end - chart.start) / NS_PER_SECOND);
	return NULL;
}

static struct error *option_nanoseconds(void *field, const char *text, bool negated)
{
	return parse_duration(text, 1, field) ?
		       NULL :
		       error_usage("'%s' is not a time such as 500us or 2ms", text);
}

#define FIELD(name) offsetof(struct settings, name)

static const struct option options[] = {
	{ 'o', "output", "FILE", option_text, FIELD(output),
	  "where to write; output.svg, and standard output for --json" },
	{ 'w', "width", "PIXELS", option_unsigned, FIELD(style.width), "of the time axis; 1000" },
	{ 'p', "process", "NAME|PID", option_texts, FIELD(processes),
	  "lanes only for this process; may be repeated" },
	{ 'n', "proc-num", "N", option_unsigned, FIELD(fewest_tasks),
	  "draw at least this many tasks, however little they ran; 15" },
	{ 'P', "power-only", NULL, option_flag, FIELD(only_power),
	  "only the CPUs' idle states and frequencies" },
	{ 'T', "tasks-only", NULL, option_flag, FIELD(only_tasks), "leave those out" },
	{ 0, "highlight", "TIME|NAME", option_text, FIELD(highlight),
	  "mark runs that are at least this long, or of this task" },
	{ 0, "io-skip-eagain", NULL, option_flag, FIELD(skips_eagain),
	  "leave out calls that failed with EAGAIN" },
	{ 0, "io-min-time", "TIME", option_nanoseconds, FIELD(style.shortest_io),
	  "draw faster calls this long; 1ms" },
	{ 0, "io-merge-dist", "TIME", option_nanoseconds, FIELD(io_merge_distance),
	  "join calls of one kind that are this close; 1us" },
	{ 0 },
};

static const struct option_group groups[] = {
	{ "Chart", options },
	SCHED_OPTION_GROUPS(FIELD(sched), "pt"),
	{ 0 },
};

static const struct command command = {
	.name = "timechart",
	.summary = "draw when CPUs and tasks were running, waiting and blocked",
	.usage = "[-i FILE] [OPTIONS]\nrecord [OPTIONS] [--] COMMAND...",
	.examples = "sear timechart record -- make -j4\n"
		    "sear timechart -p cc1 -w 4000 -o build.svg",
	.syntax = { groups, "-t --topology" },
	.settings_size = sizeof(struct settings),
	.defaults = &(const struct settings){ .style = { 1000, NS_PER_MS },
					      .fewest_tasks = 15,
					      .io_merge_distance = NS_PER_US },
	.run = run,
};
REGISTER_COMMAND(command);
