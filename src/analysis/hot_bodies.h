/* Which compiled functions a tally's samples were taken in. */
#pragma once

#include "analysis/tally.h"
#include "profile/code_store.h"

struct hot_body {
	struct body_key key;
	struct amount amount; /* of the samples that matched */
};

typedef VECTOR(struct hot_body) hot_bodies;

/*
 * Heaviest first. With a `name`, only the samples in that function count, wherever it was inlined;
 * if no function has that name, those in functions whose names hold it. `image` is a shown name, or
 * NULL.
 */
void hot_bodies_find(hot_bodies *found, const struct profile *profile, const struct tally *tally,
		     u32 event, const char *name, const char *image);
