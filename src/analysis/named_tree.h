/* The call tree of one event, merged by the names that a view gives to threads and functions. */
#pragma once

#include "analysis/call_tree.h"
#include "analysis/tally.h"
#include "base/output.h"

/* Each writes a name, or nothing to leave the frame out. It is asked once for each id. */
struct namer {
	void (*function)(const struct namer *namer, const struct profile *profile, u32 function,
			 struct output *name);
	void (*thread)(const struct namer *namer, const struct profile *profile, u32 thread,
		       struct output *name);
};

/* Labels are ids in `names`, which several trees may share. */
void named_tree_init(struct call_tree *tree, struct string_pool *names, const struct namer *namer,
		     const struct profile *profile, const struct tally *tally, u32 event);
