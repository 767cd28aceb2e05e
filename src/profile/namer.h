/* Adds frames without names, and names them later in bulk: each once, and images side by side. */
#pragma once

#include "profile/profile.h"

struct frame_namer {
	struct profile *profile;
	struct image_set *images;
	VECTOR(struct named_image) by_image; /* by the image set's id */
	u32_vector waiting_images;
};

void frame_namer_init(struct frame_namer *namer, struct profile *profile, struct image_set *images);
void frame_namer_deinit(struct frame_namer *namer);
/* In both, `image` is the image set's id. They return the profile's. */
u32 frame_namer_image(struct frame_namer *namer, u32 image);
u32 frame_namer_add(struct frame_namer *namer, u32 image, u64 offset, enum code_kind kind,
		    bool is_return_address);
/* Has a frame of the profile looked up again. It keeps its names unless better ones are found. */
void frame_namer_revisit(struct frame_namer *namer, u32 image, u32 frame);
/* Before these images are released. Their hottest code is kept, if the profile keeps any. */
void frame_namer_forget(struct frame_namer *namer, const u32_vector *images);
/* Names the frames that were added or revisited since the last run. */
void frame_namer_run(struct frame_namer *namer);
