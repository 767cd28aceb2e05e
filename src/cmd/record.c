#include "cmd/record_preset.h"

static struct error *run(struct invocation *call)
{
	return record_preset_run(&(struct record_preset){ .name = "record" }, call->settings, call);
}

static const struct command record = {
	.name = "record",
	.summary = "sample a command, a process or the machine into a file",
	.usage = "[OPTIONS] [--] COMMAND...\n"
		 "[OPTIONS] -p PID | -t TID | -u USER | -a [-- sleep N]",
	.description =
		"Stacks are unwound and named while recording, so the file needs no binaries later.",
	.examples = "sear record -- ./program --its-flags\n"
		    "sear record -F 99 -p 1234 -- sleep 30\n"
		    "sear record -a --duration 10",
	.syntax = { record_option_groups, record_refused, .stops_at_word = true },
	.settings_size = sizeof(struct record_settings),
	.run = run,
};

REGISTER_COMMAND(record);
