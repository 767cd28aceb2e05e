/* What can be probed: functions, source lines and variables, laid out as perf does. */
#pragma once

#include "base/output.h"
#include "probe/sites.h"

struct survey_options {
	struct search_options search;
	const char *filter; /* of names; NULL for the default */
	bool no_demangle, with_globals;
};

MUST_USE struct error *survey_functions(struct binary *binary, const struct survey_options *options,
					struct output *output);
MUST_USE struct error *survey_lines(struct binary *binary, const char *range,
				    const struct survey_options *options, struct output *output);
MUST_USE struct error *survey_variables(struct binary *binary, const char *place,
					const struct survey_options *options,
					struct output *output);
