#include "cmd/record_preset.h"
#include "cmd/trace_events.h"

static struct error *run(struct invocation *call)
{
	struct record_settings *settings = call->settings;
	CLEANUP(syscall_choice_deinit) struct syscall_choice choice = { 0 };
	TRY(trace_choose_calls(&settings->recording.events, &choice));
	struct trace_plan plan = { &choice, &settings->recording.target, true, true };
	settings->recording.add_events = trace_events_add;
	settings->recording.add_events_context = &plan;
	const struct record_preset preset = { "trace record", .defaults_to_machine = true };
	return record_preset_run(&preset, settings, call);
}

static const struct command command = {
	.name = "trace record",
	.summary = "record system calls into a file, for `sear trace -i`",
	.usage = "[OPTIONS] [--] COMMAND...\n[OPTIONS] -p PID | -a [-- sleep N]",
	.examples = "sear trace record -g -e openat -- make\nsear trace -s -i profile.sear",
	.syntax = { record_option_groups, record_refused, .stops_at_word = true },
	.settings_size = sizeof(struct record_settings),
	.run = run,
};
REGISTER_COMMAND(command);
