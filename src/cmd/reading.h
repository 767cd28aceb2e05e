/* Recorded input with the filters on top: what report, script, flame, export and diff share. */
#pragma once

#include "analysis/filter.h"
#include "analysis/tally.h"
#include "cmd/input.h"

/* Zeroed, it means the defaults. */
struct reading_options {
	struct input_options input;
	struct filter_options filter;
};

/* For a group at a struct filter_options: --comms, --dsos, --symbols and --time... */
extern const struct option filter_options[];
/* ...and --pid, --tid, --cpu, --container and --event, which a command that records has already. */
extern const struct option scope_options[];

/* All three groups, for a struct reading_options at `offset`, without the `letters` (or NULL). */
#define READING_OPTION_GROUPS_WITHOUT(offset, letters)                                            \
	{ "Input", input_options, (offset) + offsetof(struct reading_options, input), letters },  \
		{ "Filters", filter_options, (offset) + offsetof(struct reading_options, filter), \
		  letters },                                                                      \
	{                                                                                         \
		NULL, scope_options, (offset) + offsetof(struct reading_options, filter), letters \
	}
#define READING_OPTION_GROUPS(offset) READING_OPTION_GROUPS_WITHOUT(offset, NULL)

/* Reads into a filter that the caller has made from `options->filter`. */
MUST_USE struct error *reading_run_filter(const struct reading_options *options,
					  struct profile *profile, struct filter *filter);
/* input_read(), for the samples that pass the filters. */
MUST_USE struct error *reading_run(const struct reading_options *options, struct profile *profile,
				   struct sink *sink);
/* The first event that has samples. Says so on standard error if others have some too. */
u32 reading_choose_event(const struct profile *profile, const struct tally *tally);
/* The verdict on standard error, if samples were lost, or another tool's stacks are poor. */
void reading_print_gaps(const struct profile *profile);
