/* Copies a perf.data and adds to it on the way: the engine of `sear inject`. */
#pragma once

#include "base/output.h"
#include "format/perf/file.h"

/* A step that sees each record, in order of time. */
struct injector {
	/*
	 * Appends what it adds before the record to `out`, which is in memory. `record` is NULL
	 * after the last one. Sets `*is_dropped` to leave the record itself out.
	 */
	struct error *(*take)(struct injector *injector, const struct record *record,
			      struct output *out, bool *is_dropped);
	void (*destroy)(struct injector *injector);
};

struct inject_plan {
	bool adds_build_ids;
	VECTOR(struct injector *) injectors;
};

/* Nothing has been taken from `file`, whose header it changes, or written to `out`. */
MUST_USE struct error *inject_run(struct perf_file *file, const struct inject_plan *plan,
				  struct output *out, bool is_pipe);

/*
 * Replaces each sched_stat sample with the sched_switch at which its task left the CPU, weighted by
 * the time that it then waited. The events outlive it.
 */
MUST_USE struct error *sleep_injector_create(const event_list *events, struct injector **injector);
/* Writes an ELF file for each piece of code in the jitdump files that were mapped, and maps it. */
NEVER_NULL struct injector *jit_injector_create(const event_list *events);
