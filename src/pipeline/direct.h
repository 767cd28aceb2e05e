/*
 * Reads a perf.data on the caller's thread, for a sink that looks only at threads, times and
 * fields. With nothing to unwind, handing batches between threads costs more than the work itself.
 */
#pragma once

#include "event/source.h"
#include "profile/sink.h"

/* False if the samples have stacks that the sink would use. */
bool direct_suits(const struct source *source, const struct sink *sink);
/* As pipeline_run(), but every sample has stack 0, and its payload has no branches. */
MUST_USE struct error *direct_run(struct source *source, const struct naming_options *naming,
				  struct profile *profile, struct sink *sink);
