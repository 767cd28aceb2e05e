/* Whether something's share of a profile changed by more than sampling explains. */
#pragma once

#include "analysis/tally.h"

/* One event of one recording. */
struct sampling {
	double weight;
	/* As many samples of equal weight would be as exact; fewer than there are, if periods vary.
	 */
	double effective_samples;
};

enum finding { FINDING_NONE, FINDING_MORE, FINDING_LESS, FINDING_NEW, FINDING_GONE };

struct change {
	double delta; /* of the share, in percentage points */
	double p_value; /* how often sampling alone would give so large a difference */
	enum finding finding;
};

/* `total` may exceed the tally's, by what a filter held back. */
struct sampling sampling_of(const struct tally *tally, u32 event, struct amount total);
/* `tests`: how many things are compared at once, since one of many will stand out by chance. */
struct change change_test(struct sampling before, u64 weight_before, struct sampling after,
			  u64 weight_after, size_t tests);
