/* Live input, shared by record, flame, top and every other command that samples. */
#pragma once

#include "cmd/target_options.h"
#include "os/sampler.h"
#include "profile/sink.h"
#include "waiting/plan.h"

/* Zeroed, it means the defaults. */
struct recording_options {
	struct target target;
	struct sampler_options sampler;
	text_vector events; /* the -e texts */
	struct wait_plan waiting;
	bool quiet;
	bool no_runtime_env;
	/* May be NULL. Adds or changes events once those of -e are in the list. */
	struct error *(*add_events)(void *context, event_list *events);
	void *add_events_context;
};

/* -e, -F, -c, -g, --call-graph, -m, -D and -q, for a group at a struct recording_options. */
extern const struct option sampling_options[];
/* --call-graph, for a struct sampler_options, and -m, for its `ring_size`. */
option_parser option_call_graph, option_ring_size;

/* All three groups, for a struct recording_options at `offset`. */
#define RECORDING_OPTION_GROUPS(offset)                                                            \
	{ "Target", target_options, (offset) + offsetof(struct recording_options, target) },       \
		{ NULL, duration_options, (offset) + offsetof(struct recording_options, target) }, \
	{                                                                                          \
		"Sampling", sampling_options, offset                                               \
	}

struct recording_hooks {
	/* May be NULL. The events are open and nothing has been delivered: create the output now.
	 */
	struct error *(*started)(void *context, struct source *source);
	/* May be NULL. Gives a source to read in place of this one, such as one that watches it. */
	struct source *(*wrap)(void *context, struct source *source);
	/* May be NULL. All is delivered and named, and the command may still be running. */
	struct error *(*finished)(void *context, struct profile *profile);
	void *context;
	bool stdout_to_stderr; /* for the command's own output */
	bool keeps_perf_maps; /* the output is one that perf reads them with */
	bool hides_progress; /* the caller owns the terminal */
};

/* Whether the options or the words name anything to measure. */
bool recording_has_target(const struct recording_options *options, const struct invocation *call);
/*
 * Records into the sink until the target ends, the time is up, the sink is done, or SIGINT or
 * SIGTERM comes. The call's words are the command to run, and it gets the command's exit status.
 */
MUST_USE struct error *recording_run(struct recording_options *options, struct invocation *call,
				     const struct recording_hooks *hooks, struct profile *profile,
				     struct sink *sink);
/* On standard error. */
void recording_print_verdict(const struct profile *profile);
