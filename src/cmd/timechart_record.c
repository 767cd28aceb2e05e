#include "analysis/timechart.h"
#include "cmd/sched_recording.h"

struct settings {
	struct record_settings record;
	bool only_io, only_power, only_tasks;
};

static const char *const power_tracepoints[] = { "power:cpu_idle", "power:cpu_frequency", NULL };

static struct error *record_io(struct settings *settings, struct invocation *call)
{
	CLEANUP(text_vector_deinit) text_vector names = { 0 };
	for (const struct io_call *io = io_calls; io->name; io++) {
		vector_push(&names, text_format("syscalls:sys_enter_%s", io->name));
		vector_push(&names, text_format("syscalls:sys_exit_%s", io->name));
	}
	vector_push(&names, NULL);
	/* The first must be there, so that closed tracepoints give an error. */
	const char *const *all = (const char *const *)names.items;
	const struct record_preset preset = { "timechart record",
					      (const char *const[]){ all[0], NULL }, all + 1,
					      .defaults_to_machine = true };
	return record_preset_run(&preset, &settings->record, call);
}

static struct error *run(struct invocation *call)
{
	struct settings *settings = call->settings;
	bool is_machine = sched_records_machine(&settings->record.recording.target, call);
	if (settings->only_io + settings->only_power + settings->only_tasks > 1)
		return error_usage("only one of -I, -P and -T can be given");
	if (settings->only_io)
		return record_io(settings, call);
	if (!settings->only_power)
		return sched_record("timechart record",
				    is_machine && !settings->only_tasks ? power_tracepoints : NULL,
				    &settings->record, call);
	if (!is_machine)
		return error_hint(error_usage("power states belong to CPUs, not to a process"),
				  "add -a: sear timechart record -P -a -- ./program");
	const struct record_preset preset = { "timechart record",
					      (const char *const[]){ power_tracepoints[0], NULL },
					      power_tracepoints + 1, .defaults_to_machine = true };
	return record_preset_run(&preset, &settings->record, call);
}

#define FIELD(name) offsetof(struct settings, name)

static const struct option options[] = {
	{ 'I', "io-only", NULL, option_flag, FIELD(only_io), "record I/O system calls instead" },
	{ 'P', "power-only", NULL, option_flag, FIELD(only_power),
	  "only the CPUs' idle states and frequencies" },
	{ 'T', "tasks-only", NULL, option_flag, FIELD(only_tasks), "leave those out" },
	{ 0 },
};

static const struct option_group groups[] = {
	{ "Chart", options },
	RECORD_OPTION_GROUPS(FIELD(record)),
	{ 0 },
};

static const struct command command = {
	.name = "timechart record",
	.summary = "record the scheduler, power states or I/O calls for a chart",
	.usage = "[OPTIONS] [--] COMMAND...\n"
		 "[OPTIONS] [-p PID | --container NAME | -a] [-- sleep N]",
	.description = "With no target it records the whole machine.",
	.examples = "sear timechart record -I -- tar cf /dev/zero /usr/include",
	.syntax = { groups, record_refused, .stops_at_word = true },
	.settings_size = sizeof(struct settings),
	.run = run,
};
REGISTER_COMMAND(command);
