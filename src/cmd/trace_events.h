/* The events that `trace` and `trace record` open. */
#pragma once

#include "analysis/syscall_choice.h"
#include "event/event.h"
#include "os/target.h"

enum { TRACE_MAJOR_FAULTS = 1, TRACE_MINOR_FAULTS = 2 };

struct trace_plan {
	const struct syscall_choice *choice;
	const struct target *target;
	bool has_calls;
	bool has_details; /* strings and descriptors are shown */
	unsigned faults;
	/* Afterwards: no string has to be read from the target. */
	bool kernel_copies_strings;
};

/* Takes the system calls out of the texts of -e, and leaves the events. */
MUST_USE struct error *trace_choose_calls(text_vector *texts, struct syscall_choice *choice);
/* For recording_options.add_events, with a plan as its context. */
struct error *trace_events_add(void *context, event_list *events);
