/* A recording read as a schedule: what the commands of `sched` and `timechart` share. */
#pragma once

#include "analysis/schedule.h"
#include "cmd/command.h"
#include "cmd/reading.h"

struct sched_options {
	struct reading_options reading;
	bool is_json;
};

/* For a group at a struct sched_options: --json, --time, --pid, --tid, --cpu and --container. */
extern const struct option sched_reading_options[];

/* Both groups, for a struct sched_options at `offset`, without the `letters` (or NULL). */
#define SCHED_OPTION_GROUPS(offset, letters)                                                  \
	{ "Input", input_options, (offset) + offsetof(struct sched_options, reading.input) }, \
	{                                                                                     \
		"Selection and format", sched_reading_options, offset, letters                \
	}

/* The whole list, for a command with `options` of its own. */
#define SCHED_GROUPS(options, offset, letters) \
	((const struct option_group[]){        \
		{ "Options", options }, SCHED_OPTION_GROUPS(offset, letters), { 0 } })

/* The flags that perf takes before any subcommand of `sched`, and sear lacks. */
#define SCHED_REFUSED "-D --dump-raw-trace -v --verbose"

/* The state machine sees every sample, and the observer only the steps that the filters choose. */
struct sched_reading {
	struct profile profile;
	struct schedule schedule;
	const struct sched_options *options;
	struct time_ranges times;
	sched_observer *observe;
	void *context;
	/* A SCHED_RUN of a task that is left out becomes one of task 0. */
	bool keeps_every_run;
};

/* It must not move. */
void sched_reading_init(struct sched_reading *reading, const struct sched_options *options,
			sched_observer *observe, void *context);
void sched_reading_deinit(struct sched_reading *reading);
MUST_USE struct error *sched_reading_run(struct sched_reading *reading);
/* The same, and an error if the recording has no switches. */
MUST_USE struct error *sched_reading_run_switches(struct sched_reading *reading);
bool sched_reading_has_task(const struct sched_reading *reading, u32 id);
