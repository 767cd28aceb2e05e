/* `record`, and every `X record` that is the same with events and defaults of its own. */
#pragma once

#include "cmd/destination.h"
#include "cmd/event_options.h"

/* A command gives other defaults, such as --call-graph or -d, through its `defaults`. */
struct record_settings {
	struct recording_options recording;
	struct destination_options destination;
};

/* perf's flags for what sear always does. */
extern const struct option record_habit_options[];

/* All of record's options, for a struct record_settings at `offset`. */
#define RECORD_OPTION_GROUPS(offset)                                                     \
	RECORDING_OPTION_GROUPS((offset) + offsetof(struct record_settings, recording)), \
		{ "In each sample", sample_detail_options,                               \
		  (offset) + offsetof(struct record_settings, recording.sampler) },      \
		{ "Accepted as in perf, and true without them", record_habit_options },  \
	{                                                                                \
		"Output", destination_options,                                           \
			(offset) + offsetof(struct record_settings, destination)         \
	}

/* The same at offset 0, as a whole list. */
extern const struct option_group record_option_groups[];
/* The flags of `perf record` that sear lacks. */
extern const char record_refused[];

/* The lists end in NULL, and may be NULL. */
struct record_preset {
	const char *name; /* "sched record", for messages */
	const char *const *events; /* as -e takes them; they come before the user's own */
	const char *const *optional_tracepoints; /* left out where the kernel lacks them */
	bool defaults_to_machine; /* else a missing target is an error */
	bool names_variables; /* as any recording does that was asked for data addresses */
};

/* Adds the preset's events and settles the target, for a command that calls recording_run(). */
MUST_USE struct error *record_preset_apply(const struct record_preset *preset,
					   struct recording_options *options,
					   const struct invocation *call);
/* Applies the preset, records into the file that the settings name, and prints the verdict. */
MUST_USE struct error *record_preset_run(const struct record_preset *preset,
					 struct record_settings *settings, struct invocation *call);
