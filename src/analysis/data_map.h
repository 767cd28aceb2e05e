/* What a data address is part of: a mapping, and in a program or library, a variable. */
#pragma once

#include "object/image.h"
#include "profile/sink.h"

struct data_place {
	const char *object; /* "libc.so.6", "[heap]", "anon", "[kernel]" or "[unknown]" */
	const char *symbol; /* NULL if there is none, or it was not recorded and its file cannot be
			       had */
	u64 offset; /* in the symbol */
	u32 image; /* of the mapping, or of the symbol's file; 0 for none */
	u64 start; /* of the symbol, as in struct variable */
	u32 size;
};

/* Only `naming` may be set. */
struct data_map {
	const struct naming_options *naming;
	struct pointer_map processes; /* by pid */
	VECTOR(struct data_image *) images; /* by the profile's id */
	u64 kernel_start;
	size_t variables_seen; /* of the profile's */
};

void data_map_deinit(struct data_map *map);
/* Give it every task event, in order. */
void data_map_note(struct data_map *map, const struct profile *profile,
		   const struct task_event *event);
/* The texts last as long as the map and the profile, and one text is always one pointer. */
struct data_place data_map_find(struct data_map *map, const struct profile *profile, u32 thread,
				u64 address);
