/* How far a profile can be trusted, and what would improve it most. */
#pragma once

#include "base/output.h"
#include "profile/copier.h"

struct verdict {
	u64 samples;
	bool has_stacks;
	u64 whole_stacks; /* in samples */
	u64 frames, named_frames; /* over all samples */
	u64 lost, throttles;
	text_vector advice; /* whole sentences */
};

/* Covers what has been delivered. Every frame must be named. */
void verdict_init(struct verdict *verdict, const struct profile *profile);
/* At a renewal: lets the new profile's verdict cover the samples of the old one. */
void verdict_carry_over(struct profile_copier *copier);
void verdict_deinit(struct verdict *verdict);
/* One line of figures, then a line for each piece of advice; each begins with `prefix`. */
void verdict_write(const struct verdict *verdict, const char *prefix, struct output *output);
