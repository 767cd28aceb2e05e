/* Folded stacks under the names that FlameGraph's stackcollapse-perf.pl would give them. */
#pragma once

#include "analysis/tally.h"
#include "base/output.h"

void stackcollapse_write(struct output *out, const struct profile *profile,
			 const struct tally *tally, u32 event, bool counts_samples);
