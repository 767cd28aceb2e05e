/* Probes that stay in the kernel until they are removed. */
#pragma once

#include "base/output.h"
#include "probe/plan.h"

/* Names the newest lines, from `first` on, apart from events that exist or are planned already. */
MUST_USE struct error *probes_make_names_unique(probe_lines *lines, size_t first, bool may_rename);
/* Adds all of them or none. */
MUST_USE struct error *probes_install(const probe_lines *lines);
/* Appends those that a "[GROUP:]NAME" filter matches. */
MUST_USE struct error *probes_matching(const char *filter, probe_lines *lines);
/* "  group:name (on main:2@main.c in /bin/program with argc)", a line each. */
void probes_describe(const probe_lines *lines, const struct binary_options *options,
		     struct output *output);
