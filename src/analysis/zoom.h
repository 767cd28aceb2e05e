/* Narrowing a tally to one thread, process, container or library. */
#pragma once

#include "analysis/tally.h"

enum zoom_kind { ZOOM_THREAD, ZOOM_PROCESS, ZOOM_CONTAINER, ZOOM_LIBRARY };

/* It holds no ids, so it outlasts a renewal of the profile. */
struct zoom {
	enum zoom_kind kind;
	s32 number; /* a tid or a pid */
	char *name;
};

typedef VECTOR(struct zoom) zoom_list;

struct zoom_offer {
	struct zoom zoom;
	u64 weight;
	u64 function_weight; /* of the function that was asked about */
};

typedef VECTOR(struct zoom_offer) zoom_offers;

struct narrowing {
	zoom_list zooms;
	bool hides_kernel, hides_user;
};

const char *zoom_kind_name(enum zoom_kind kind);
void narrowing_deinit(struct narrowing *narrowing);
bool narrowing_is_empty(const struct narrowing *narrowing);
bool narrowing_shows_function(const struct narrowing *narrowing, const struct profile *profile,
			      u32 function);
/*
 * Adds the event's rows that pass to `to`; with `by_code`, their sampled frames must pass too.
 * False, with nothing added, if there is nothing to test.
 */
bool narrowing_apply(const struct narrowing *narrowing, bool by_code, const struct profile *profile,
		     const struct tally *from, u32 event, struct tally *to);

/* What there is to zoom into, heaviest first. `function` is a name (a string's id), or 0. */
void zoom_offers_find(zoom_offers *offers, enum zoom_kind kind, const struct profile *profile,
		      const struct tally *tally, u32 event, u32 function);
void zoom_offers_deinit(zoom_offers *offers);
