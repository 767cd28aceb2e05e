/* From a probe's definition to the lines that the kernel takes. */
#pragma once

#include "os/dynamic_probes.h"
#include "probe/sites.h"

/* Appends one line for each site. The lines of one event are next to each other. */
MUST_USE struct error *probe_plan(struct binary *binary, const struct probe_spec *spec,
				  const struct search_options *options, probe_lines *lines);
/* How many lines from `first` on belong to its event. */
size_t probe_event_length(const probe_lines *lines, const struct probe_line *first);
