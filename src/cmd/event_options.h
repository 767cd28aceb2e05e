/* The options that qualify events. */
#pragma once

#include "cmd/options.h"

/* --filter. Its field is that of -e: the text_vector of event lists. */
option_parser option_event_filter;

/* What else each sample holds, for a group at a struct sampler_options. */
extern const struct option sample_detail_options[];
