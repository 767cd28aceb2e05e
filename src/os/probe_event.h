/*
 * Events on probes that last only as long as sear does.
 *
 * The kernel's probe PMUs are ideal for that, since the probe ends with the descriptor. But such
 * an event cannot be inherited: at each fork the kernel reads the probe's path again, through
 * sear's pointer, in the forking program, whose fork then fails. Nor can it have arguments or
 * several places. For those cases the probe goes into tracefs, and a keeper process removes it
 * when sear ends in any way.
 */
#pragma once

#include "event/event.h"
#include "os/dynamic_probes.h"

/* Appends one unnamed event that fires at each of the lines. Their group and name are ignored. */
MUST_USE struct error *probe_event_add(const struct probe_line *lines, size_t count,
				       event_list *events);
/* For an event with a probe_target, just before it is opened on a thread or else a whole CPU. */
void probe_event_prepare(struct event *event, bool is_on_thread);

/* Reads "uprobe:..." and the like at `*text` and moves past it; if it is none, it does nothing. */
typedef struct error *probe_reader(const char **text, event_list *events);
/* Symbols are beyond this folder, so the event parser is lent a reader. NULL until then. */
extern probe_reader *event_probe_reader;
