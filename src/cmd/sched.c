#include "cmd/sched_recording.h"
#include "os/tracefs.h"

struct settings {
	struct record_settings record;
	bool wants_all_wakeups;
};

static const struct command sched = {
	.name = "sched",
	.summary = "record the scheduler, and show who ran, who waited and for how long",
	.usage = "COMMAND [OPTIONS]",
	.examples = "sear sched record -- ./program\n"
		    "sear sched latency --sort max\n"
		    "sear sched timehist --wakeups",
};
REGISTER_COMMAND(sched);

static struct error *add_outside_wakeups(void *context, event_list *events)
{
	TRY(tracepoint_add("sched:sched_waking", events));
	struct event *event = vector_last(events);
	event->is_machine_wide = true;
	free(event->name);
	event->name = text_copy("sched:sched_waking:outside");
	return NULL;
}

static struct error *run_record(struct invocation *call)
{
	struct settings *settings = call->settings;
	struct recording_options *recording = &settings->record.recording;
	if (settings->wants_all_wakeups && !sched_records_machine(&recording->target, call))
		recording->add_events = add_outside_wakeups;
	return sched_record("sched record", NULL, &settings->record, call);
}

static const struct option options[] = {
	{ 0, "all-wakeups", NULL, option_flag, offsetof(struct settings, wants_all_wakeups),
	  "also the target's wakeups by timers, devices and other programs" },
	{ 0 },
};

static const struct option_group groups[] = {
	{ "Scheduler", options },
	RECORD_OPTION_GROUPS(offsetof(struct settings, record)),
	{ 0 },
};

static const struct command record = {
	.name = "sched record",
	.summary = "record switches, wakeups and migrations",
	.usage = "[OPTIONS] [--] COMMAND...\n"
		 "[OPTIONS] [-p PID | --container NAME | -a] [-- sleep N]",
	.description = "With no target it records the whole machine.",
	.examples = "sear sched record -g -- ./program\n"
		    "sear sched record -a -- sleep 5",
	.syntax = { groups, record_refused, .stops_at_word = true },
	.settings_size = sizeof(struct settings),
	.run = run_record,
};
REGISTER_COMMAND(record);
