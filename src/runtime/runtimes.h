/* Notices the runtimes in each process and gives them steppers. */
#pragma once

#include "event/source.h"
#include "unwind/walk.h"

/* One kind of runtime, for one pipeline. */
struct runtime {
	/*
	 * Sees every record but samples, in order, on the thread that empties the rings, so it must
	 * be quick. `image` is a mapping's. May return a new stepper for the record's process,
	 * which the model then owns; an exec drops it, and a fork does not inherit it.
	 */
	struct stepper *(*observe)(struct runtime *runtime, const struct record *record,
				   struct image *image);
	/* Adds FACT_ADVICE sentences, after the last sample and the end of every stepper. */
	void (*advise)(struct runtime *runtime, fact_list *facts);
	void (*destroy)(struct runtime *runtime);
};

struct runtime_context {
	struct image_set *images;
	const struct naming_options *naming;
	bool is_live; /* else the processes are gone, and their pids mean nothing here */
	bool has_monotonic_times; /* the samples' clock is CLOCK_MONOTONIC */
	struct asked_maps asked_maps;
	/* The frames of all samples that had been read by this time have names; 0 unless live. */
	const _Atomic(u64) *named_until;
};

typedef VECTOR(struct runtime *) runtime_list;

void runtimes_create(const struct runtime_context *context, runtime_list *runtimes);
