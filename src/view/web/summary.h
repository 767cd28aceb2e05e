/* What the page says of its recordings: events, length, verdict and facts. */
#pragma once

#include "analysis/browse/store.h"

/* As JSON, into an output that is in memory. */
void summary_write(const struct store *store, bool is_live, struct output *out);
