#include "view/sched_map.h"

#include "cmd/console.h"
#include "cmd/sched_reading.h"

struct settings {
	struct sched_options sched;
	bool is_compact;
};

static void add_step(void *context, const struct schedule *schedule, const struct sched_step *step)
{
	struct sched_map *map = context;
	if (step->kind != SCHED_RUN || map->out->failure)
		return;
	if (map->is_json && !map->lines)
		output_char(map->out, '[');
	sched_map_write(map, schedule, step);
}

static struct error *run(struct invocation *call)
{
	const struct settings *settings = call->settings;
	CLEANUP(sched_map_deinit)
	struct sched_map map = { call->out, &settings->sched.reading.filter.cpus,
				 settings->is_compact, settings->sched.is_json };
	CLEANUP(sched_reading_deinit) struct sched_reading reading;
	sched_reading_init(&reading, &settings->sched, add_step, &map);
	reading.keeps_every_run = true;
	if (!map.is_json)
		console_start_pager(call->out);
	TRY(sched_reading_run_switches(&reading));
	if (map.is_json)
		output_text(call->out, map.lines ? "\n]\n" : "[]\n");
	return NULL;
}

#define FIELD(name) offsetof(struct settings, name)

static const struct option options[] = {
	{ 0, "compact", NULL, option_flag, FIELD(is_compact),
	  "only the CPUs that have switched so far" },
	{ 0, "cpus", "CPUS", option_numbers, FIELD(sched.reading.filter.cpus),
	  "the same as --cpu" },
	{ 0 },
};

static const struct command command = {
	.name = "sched map",
	.summary = "show which task was on each CPU, switch by switch",
	.usage = "[-i FILE] [OPTIONS]",
	.description =
		"* marks the CPU that switched, . an idle one, and - one that the recording does not follow.",
	.examples = "sear sched map --cpus 0-3",
	.syntax = { SCHED_GROUPS(options, FIELD(sched), NULL),
		    SCHED_REFUSED " --color-cpus --color-pids" },
	.settings_size = sizeof(struct settings),
	.run = run,
};
REGISTER_COMMAND(command);
