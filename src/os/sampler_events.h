/* The sampler's events: how they are set up, opened on a target, and joined to the rings. */
#pragma once

#include "event/decode.h"
#include "os/ring.h"
#include "os/sampler.h"

/* Mappings, forks and names have a ring of their own, which wakes sear at every record. */
struct cpu_rings {
	int cpu;
	struct ring samples, side_band;
};

struct opened_event {
	int fd;
	u32 event;
	int whole_cpu; /* -1 if it follows a thread */
};

typedef VECTOR(struct opened_event) opened_event_list;

struct sampler_events {
	VECTOR(struct cpu_rings) rings;
	opened_event_list sampling, side_band;
	u64 lost_by_closed; /* the kernel's counts of the events that were replaced */
	size_t first_held; /* event */
	bool shares_side_band; /* with the first event, to spare descriptors */
};

/* Adds the default event if there is none. */
MUST_USE struct error *sampler_choose_default(event_list *events);
/* Fills in the events' attrs and ids, and adds advice on what the recording will lack. */
MUST_USE struct error *sampler_events_open(struct sampler_events *opened,
					   const struct sampler_options *options,
					   const struct resolved_target *target, bool inherits,
					   event_list *events, fact_list *facts);
/* Opens them on a process that has joined the target. False if no thread of it would have them. */
bool sampler_events_add_process(struct sampler_events *opened, const struct resolved_target *target,
				struct decoder *decoder, int pid, bool is_enabled);
/* For a CPU that has come online. False if it has no rings, or its events cannot be opened. */
bool sampler_events_resume_cpu(struct sampler_events *opened, const struct resolved_target *target,
			       struct decoder *decoder, int cpu, bool is_enabled);
void sampler_events_close(struct sampler_events *opened);
/* `request` is PERF_EVENT_IOC_ENABLE or _DISABLE. */
void sampler_events_control(const struct sampler_events *opened, unsigned long request);
/* The kernel's own count of samples that did not fit; 0 before Linux 6.0. */
u64 sampler_events_lost(const struct sampler_events *opened, const event_list *events);

/* Sets how each event is sampled. */
MUST_USE struct error *sampler_configure(const struct sampler_options *options,
					 const struct resolved_target *target, bool inherits,
					 event_list *events);
