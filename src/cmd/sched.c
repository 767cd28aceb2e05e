#include "cmd/sched_recording.h"

static const struct command sched = {
	.name = "sched",
	.summary = "record the scheduler, and show who ran, who waited and for how long",
	.usage = "COMMAND [OPTIONS]",
	.examples = "sear sched record -- ./program\n"
		    "sear sched latency --sort max\n"
		    "sear sched timehist --wakeups",
};
REGISTER_COMMAND(sched);

static struct error *run_record(struct invocation *call)
{
	return sched_record("sched record", NULL, call->settings, call);
}

static const struct command record = {
	.name = "sched record",
	.summary = "record switches, wakeups and migrations",
	.usage = "[OPTIONS] [--] COMMAND...\n"
		 "[OPTIONS] [-p PID | --container NAME | -a] [-- sleep N]",
	.description =
		"With no target it records the whole machine. Only then is every wakeup seen.",
	.examples = "sear sched record -g -- ./program\n"
		    "sear sched record -a -- sleep 5",
	.syntax = { record_option_groups, record_refused, .stops_at_word = true },
	.settings_size = sizeof(struct record_settings),
	.run = run_record,
};
REGISTER_COMMAND(record);
