/* Counters on the calling thread, or on a cgroup. */
#pragma once

#include "os/perf_open.h"

/* A zeroed one is empty. */
struct meter {
	event_list events;
	int_vector fds;
};

#define AUTO_METER CLEANUP(meter_deinit)

extern const struct scope own_thread;

/* Opens each of its events, stopped, once more. `cpu` may be -1. */
MUST_USE struct error *meter_open(struct meter *meter, const struct scope *scope, int cpu);
/* Parses the events and opens them on the calling thread. */
MUST_USE struct error *meter_open_named(struct meter *meter, const char *events);
/* Counts while `work` runs. */
void meter_run(const struct meter *meter, void (*work)(void));
/* The sum over everywhere that this event is open. */
u64 meter_read(const struct meter *meter, size_t event);
void meter_deinit(struct meter *meter);
