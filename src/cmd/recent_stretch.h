/* What --overwrite keeps: the newest parts of a recording, each a whole .sear file in memory. */
#pragma once

#include "profile/sink.h"

#define RECENT_STRETCH_NAME "the recording in memory"

/* Set the first, and zero the rest. */
struct recent_stretch {
	u64 most_bytes;
	int_vector parts; /* descriptors, oldest first */
};

void recent_stretch_deinit(struct recent_stretch *stretch);
/* A part should end when it has this size. */
u64 recent_stretch_part_size(const struct recent_stretch *stretch);
u64 recent_stretch_size(const struct recent_stretch *stretch);
/* Drops the oldest parts to make room, but never the last. `*fd` stays the stretch's. */
MUST_USE struct error *recent_stretch_begin_part(struct recent_stretch *stretch, int *fd);
/* Reads the parts, which must be finished, as one recording. */
MUST_USE struct error *recent_stretch_read(const struct recent_stretch *stretch,
					   struct profile *profile, struct sink *sink);
void recent_stretch_clear(struct recent_stretch *stretch);
