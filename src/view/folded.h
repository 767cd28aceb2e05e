/* Folded stacks: "thread;root;...;leaf weight", one a line, in the byte order of the stacks. */
#pragma once

#include "analysis/named_tree.h"

/* sear's own names, and the same with _[k], _[j] and _[i] after kernel, JIT and inlined code. */
extern const struct namer folded_names, folded_marked_names;

/* The end of a line. Counts that were read with fractions get them back. */
void folded_write_count(struct output *out, const struct event *event, u64 count);
void folded_write(struct output *out, const struct profile *profile, const struct tally *tally,
		  u32 event, const struct namer *namer, bool counts_samples);
