/* A sink that passes everything on, and has a live table drawn afresh at intervals. */
#pragma once

#include "base/output.h"
#include "profile/sink.h"

struct refresher {
	struct sink sink; /* record into this */
	struct sink *next;
	struct output *out;
	u64 interval, next_time;
	u64 iterations, drawn; /* the sink is done after this many tables, unless that is 0 */
	/* Writes what has come since the last time, and forgets it. */
	void (*draw)(struct refresher *refresher, struct profile *profile);
};

/* Set `next`, `out`, `interval` (0 for the default) and `draw` first. */
void refresher_start(struct refresher *refresher);
/* For the end, too. It draws nothing once the sink is done. */
MUST_USE struct error *refresher_draw(struct refresher *refresher, struct profile *profile);
