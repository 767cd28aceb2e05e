/* Parsers of the options that qualify events. */
#pragma once

#include "cmd/options.h"

/* --filter. Its field is that of -e: the text_vector of event lists. */
option_parser option_event_filter;
/* u64: PERF_SAMPLE_BRANCH_ bits from "any_call,u"; any branch if there is no value. */
option_parser option_branch_filter;
