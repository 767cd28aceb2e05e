/* The last stage: gives a batch's threads, frames and stacks their ids, and calls the sink. */
#pragma once

#include "pipeline/batch.h"
#include "profile/namer.h"

static inline u64 hash_raw_frame(struct raw_frame frame)
{
	return hash_pair(frame.offset,
			 (u64)frame.image << 8 | frame.kind << 1 | frame.is_return_address);
}

static inline bool equal_raw_frame(struct raw_frame a, struct raw_frame b)
{
	return memcmp(&a, &b, sizeof a) == 0;
}

/* Many frames are only ever seen under one parent, and need no entry among the stacks. */
struct known_frame {
	u32 id;
	u32 first_parent, first_stack;
};

DEFINE_HASH_MAP(frame_map, struct raw_frame, struct known_frame, hash_raw_frame, equal_raw_frame);

struct path_step {
	struct raw_frame frame;
	u32 stack;
};

struct interner {
	struct profile *profile;
	struct sink *sink;
	struct frame_namer namer;
	u32_vector events; /* the profile's id for each of the source's */
	u32_vector threads; /* and for each of the model's rows */
	struct id_map copied_threads; /* by pid and tid: the rows that the last renewal copied */
	struct frame_map frames;
	struct id_map stacks;
	VECTOR(struct path_step) path; /* the last sample's stack, from its root */
	VECTOR(struct sample) samples;
	bool has_new_code_frames; /* which a sample's fields print by name */
};

void interner_init(struct interner *interner, const struct source *source, struct image_set *images,
		   struct profile *profile, struct sink *sink);
void interner_deinit(struct interner *interner);
MUST_USE struct error *interner_deliver(struct interner *interner, struct batch *batch);
