/* The sink that fills a store. It holds samples back until their frames have names. */
#pragma once

#include "analysis/browse/store.h"

struct collector {
	struct sink sink;

	/* Options. */
	bool hides_inlined;
	u64 most_samples; /* of each event, after which the oldest go; 0 for no limit */

	VECTOR(struct collected_event) events;
	struct state_log states;
	u32 recording;
	u64 start_time;
	/* By the profile's id: the store's plus 1, or 0 while no sample has used it. */
	u32_vector stacks, locations, functions, threads;
	u32_vector main_threads; /* by thread: the row that then named its process */
	u32_vector newest_rows; /* by identity */
	u32_vector unplaced;
};

void collector_init(struct collector *collector);
void collector_deinit(struct collector *collector);
/* Adds a recording to the store, which must have room for it. Call it once, before the others. */
void collector_begin(struct collector *collector, struct store *store, const char *name);
/* Moves what has come into the store. Every frame must be named. */
void collector_flush(struct collector *collector, const struct profile *profile,
		     struct store *store);
/* Brings the recording's verdict and facts up to date. */
void collector_describe(const struct collector *collector, const struct profile *profile,
			struct store *store);
/* All three, for a recording that has been read to its end. */
void collector_finish(struct collector *collector, const struct profile *profile,
		      struct store *store, const char *name);
