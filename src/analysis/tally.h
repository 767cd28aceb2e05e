/*
 * The sink under every aggregated view: totals for each distinct stack in each distinct context.
 * It looks at ids only, so frames need no names until a view is built from it.
 */
#pragma once

#include "analysis/amount.h"
#include "profile/sink.h"

/* All that is kept of a sample but its stack. Fields that the options do not ask for are 0. */
struct context {
	u64 time; /* the start of its slice */
	u32 thread;
	u32 event;
	s32 cpu;
	u32 detail;
};

struct tally_row {
	u32 stack;
	u32 context;
	struct amount amount;
	double weight_squares; /* the sum of each weight squared, for the noise in `amount` */
};

static inline u64 hash_context(struct context key)
{
	return hash_pair(hash_pair(pair_key(key.thread, key.event), key.time),
			 pair_key(key.cpu, key.detail));
}

static inline bool equal_context(struct context a, struct context b)
{
	return memcmp(&a, &b, sizeof a) == 0;
}

DEFINE_HASH_MAP(context_map, struct context, u32, hash_context, equal_context);

struct tally {
	struct sink sink;

	/* Options, to be set before the first sample. */
	bool by_cpu;
	u64 time_slice; /* nanoseconds; 0: not by time */

	VECTOR(struct tally_row) rows; /* in no useful order */
	VECTOR(struct context) contexts;
	VECTOR(struct amount) events; /* by event; may be shorter than the profile's */

	u32_vector recent_context; /* by thread, plus 1 */
	u32_vector first_row; /* by stack, plus 1 */
	struct context_map context_ids;
	struct id_map later_rows; /* of a stack that was seen in several contexts */
};

void tally_init(struct tally *tally);
void tally_deinit(struct tally *tally);
/* What the sink does for each sample. `detail` is any further id that should keep rows apart. */
void tally_add(struct tally *tally, const struct sample *sample, u32 detail);
/* For making one tally out of another's rows. The samples count as equally heavy. */
void tally_add_row(struct tally *tally, struct context context, u32 stack, struct amount amount);
struct amount tally_total(const struct tally *tally, u32 event);
/* After the last sample: cuts each stack to its `depth` innermost frames. */
void tally_limit_depth(struct tally *tally, struct profile *profile, size_t depth);

static inline const struct context *row_context(const struct tally *tally,
						const struct tally_row *row)
{
	return &tally->contexts.items[row->context];
}
