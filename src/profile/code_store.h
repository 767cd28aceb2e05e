/*
 * The code of a profile's functions. A profile has a store only if its owner gives it one: then a
 * live reading ends by keeping the hottest functions, and the reader of a .sear file fills it.
 */
#pragma once

#include "base/error.h"
#include "object/body.h"
#include "profile/profile.h"

/* One compiled function. A name may have several: a static function, a JIT's tiers. */
struct body_key {
	u64 start; /* an offset in the function's image; 0 if it is not known */
	u32 function; /* the real one, which is not inlined */
};

struct stored_body {
	u32 image;
	struct body body;
};

struct open_image {
	u32 id; /* the profile's, which several may share */
	struct image *image;
};

typedef VECTOR(struct open_image) open_image_list;

/* Zeroed, it is empty. */
struct code_store {
	VECTOR(struct stored_body) bodies;
	open_image_list open_images; /* while a reading lasts */
	const struct naming_options *naming; /* for finding files afterwards; may be NULL */
	struct image_set *found_images;
};

void code_store_deinit(struct code_store *store);
/* Adds the hottest functions of the delivered samples, as far as the size limit allows. */
void code_store_keep_hottest(struct code_store *store, const struct profile *profile,
			     const u64_vector *stack_samples);
/* The same before the end, for open images that are about to close. Half the room stays free. */
void code_store_keep_leaving(struct code_store *store, const struct profile *profile);
void code_store_drop_bodies(struct code_store *store);
/* A copy of what is stored, or else read from the function's file. The error says why not. */
MUST_USE struct error *code_store_read(struct code_store *store, const struct profile *profile,
				       struct body_key key, struct body *body);

/* The body in which a sample with this stack was taken. */
struct body_key body_key_of(const struct profile *profile, u32 stack);
/* Its callers, as long as the stack's frame is only inlined in them. */
static inline u32 stack_inlined_in(const struct profile *profile, u32 stack)
{
	u32 function = frame_function(profile, stack_frame(profile, stack));
	return profile->functions.items[function].is_inlined ? profile->stacks.items[stack].parent :
							       0;
}

static inline u64 hash_body_key(struct body_key key)
{
	return hash_pair(key.start, key.function);
}

static inline bool equal_body_key(struct body_key a, struct body_key b)
{
	return a.start == b.start && a.function == b.function;
}

DEFINE_HASH_MAP(body_map, struct body_key, u64, hash_body_key, equal_body_key);
