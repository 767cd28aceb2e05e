/* The flags of report and script that look at the recording itself instead of its profile. */
#pragma once

#include "cmd/reading.h"

struct inspect_options {
	bool header_only;
	bool stats;
	bool dump;
};

/* For a group whose offset is that of a struct inspect_options. */
extern const struct option inspect_options[];

static inline bool inspect_is_wanted(const struct inspect_options *options)
{
	return options->header_only || options->stats || options->dump;
}

MUST_USE struct error *inspect_run(const struct inspect_options *options,
				   const struct reading_options *reading, struct output *out);
