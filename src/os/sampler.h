/* The live source: events opened on a target, and the rings that the kernel fills. */
#pragma once

#include "event/source.h"
#include "os/child.h"
#include "os/target.h"

enum call_graph {
	CALL_GRAPH_DEFAULT, /* a stack copy, except for tracepoints and probes */
	CALL_GRAPH_NONE,
	CALL_GRAPH_DWARF,
	CALL_GRAPH_FP,
	CALL_GRAPH_LBR,
};

#define HIGHEST_FREQUENCY UINT64_MAX

/* Zeroed, it means the defaults. */
struct sampler_options {
	u64 frequency, period;
	enum call_graph call_graph;
	u32 stack_copy; /* bytes */
	u64 ring_size; /* bytes for each CPU */
	u64 delay; /* nanoseconds before sampling begins */
	u64 more_sample_type; /* PERF_SAMPLE_ADDR and the like */
	u64 branch_sample_type;
	u16 held_events; /* this many of the last wait for sampler_enable_event() */
	bool switch_events;
	bool only_user, only_kernel;
	/*
	 * May be NULL. Sees each record as it leaves its ring, in no order and on the source's
	 * thread. A RECORD_IDLE ends each round, with a time before which all have been seen.
	 */
	void (*preview)(void *context, const struct source *source, const struct record *record);
	void *preview_context;
};

/* "fp", "dwarf", "dwarf,SIZE", "lbr" or "none". */
MUST_USE struct error *sampler_parse_call_graph(const char *text, struct sampler_options *options);

/*
 * Takes over `events`; if there are none it picks the default. `child` is prepared, or has pid 0.
 * Nothing is sampled until sampler_start().
 */
MUST_USE struct error *sampler_create(const struct sampler_options *options, event_list *events,
				      const struct target *target, struct child *child,
				      struct source **source);
/* Starts the events and the child. */
MUST_USE struct error *sampler_start(struct source *source);
/* These four are for the thread that reads the source. */
void sampler_enable_event(struct source *source, size_t event, bool is_on);
/*
 * Asks for the records of one thread's switches until `fds`, to which it adds, are closed. Returns
 * an errno, or 0.
 */
int sampler_record_switches(struct source *source, int pid, int tid, int_vector *fds);
/* 0 until the delay has passed. */
u64 sampler_enabled_since(struct source *source);
/* False for a thread that is announced, but whose events are not open. */
bool sampler_watches_thread(struct source *source, int tid);
/* Ends the source after what is in the rings. A signal handler may call it. */
void sampler_stop(struct source *source);
