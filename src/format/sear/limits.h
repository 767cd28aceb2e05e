/* Refuses a .sear file that would take far more time or memory than any recording does. */
#pragma once

#include "format/sear/chunk.h"
#include "profile/profile.h"

struct sear_limits {
	const char *name; /* of the file */
	size_t first_stack, first_event;
	u64 expanded_size, container_numbers;
	u32_vector depths; /* of the stacks from `first_stack` on, with inlined frames */
};

/* What the profile has so far does not count. */
void sear_limits_init(struct sear_limits *limits, const char *name, const struct profile *profile);
void sear_limits_deinit(struct sear_limits *limits);
/* Before a chunk is expanded. `position` is that of its end. */
MUST_USE struct error *sear_limits_admit_chunk(struct sear_limits *limits,
					       const struct chunk *chunk, u64 position);
/* Before and after a chunk of names is added to the profile. */
MUST_USE struct error *sear_limits_admit_names(struct sear_limits *limits,
					       const struct cursor columns[NAMES_COLUMN_COUNT]);
MUST_USE struct error *sear_limits_check_tables(struct sear_limits *limits,
						const struct profile *profile);
