/* From a source's records to a sink's samples. pipeline.c draws the threads. */
#pragma once

#include "event/source.h"
#include "profile/sink.h"

/* Runs until the source ends, the sink is done or either fails. Every frame is then named. */
MUST_USE struct error *pipeline_run(struct source *source, const struct naming_options *naming,
				    struct profile *profile, struct sink *sink);
