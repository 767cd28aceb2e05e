/* Copies rows, with all that they refer to, from one profile into another. Each is copied once. */
#pragma once

#include "profile/profile.h"

/* Set the first two, and zero the rest. Every frame of `from` must be named. */
struct profile_copier {
	const struct profile *from;
	struct profile *to;
	u32_vector threads, frames, stacks; /* the new id by the old, or 0 */
	u32_vector path;
	struct id_map identities, processes; /* likewise */
};

/* Roughly the memory that a renewal would free, with the hash tables that lead to each row. */
size_t profile_table_bytes(const struct profile *profile);

void profile_copier_deinit(struct profile_copier *copier);
/* Each returns the new id. */
u32 profile_copy_string(struct profile_copier *copier, u32 string);
u32 profile_copy_image(struct profile_copier *copier, u32 id);
u32 profile_copy_function(struct profile_copier *copier, u32 id);
u32 profile_copy_frame(struct profile_copier *copier, u32 id);
u32 profile_copy_stack(struct profile_copier *copier, u32 id);
u32 profile_copy_thread(struct profile_copier *copier, u32 id);
