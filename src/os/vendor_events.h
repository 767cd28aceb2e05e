/* The names in processor manuals, such as inst_retired.any_p, from libpfm4. */
#pragma once

#include "base/error.h"
#include "event/event.h"

struct vendor_event {
	char *name; /* lower case: "event.umask" */
	const char *pmu; /* libpfm4's name for it */
	const char *description;
};

typedef VECTOR(struct vendor_event) vendor_event_list;

/* Sets the type and the configs. The error's code is ENOENT if libpfm4 has no such event. */
MUST_USE struct error *vendor_event_encode(const char *name, struct perf_event_attr *attr);
/* Those of this machine. */
MUST_USE struct error *vendor_events_list(vendor_event_list *events);
void vendor_events_deinit(vendor_event_list *events);
