/* The events that this machine has, for `list`. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/* Strings are owned; all but the name may be NULL. */
struct listed_event {
	char *name;
	char *alias;
	char *pmu;
	char *encoding; /* the terms that the name stands for */
	char *unit;
	char *description;
};

typedef VECTOR(struct listed_event) event_catalogue;

/* Each appends the events of one kind. Hardware events are tried, and left out if they fail. */
typedef struct error *catalogue_part(event_catalogue *catalogue);
catalogue_part catalogue_add_hardware, catalogue_add_software, catalogue_add_tools,
	catalogue_add_caches, catalogue_add_pmu_aliases, catalogue_add_vendor_events,
	catalogue_add_tracepoints;

void catalogue_deinit(event_catalogue *catalogue);
