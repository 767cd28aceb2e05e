/*
 * A shared buffer of raw records. The order queue and the pipeline each count one reference for a
 * run of records, not one for each. Any thread may release it.
 */
#pragma once

#include <stdatomic.h>

#include "base/memory.h"

struct block {
	atomic_uint references;
	size_t size; /* of what has been written */
	size_t capacity;
	struct block *next_spare;
	_Alignas(8) u8 data[];
};

/* With one reference, and room for at least `capacity` bytes. */
NEVER_NULL struct block *block_create(size_t capacity);
/* Both accept NULL. */
struct block *block_retain(struct block *block);
void block_release(struct block *block);
/* Room for `size` bytes at the end of `*current`, which is replaced when it is NULL or full. */
NEVER_NULL u8 *block_append(struct block **current, size_t size);
/* The bytes held by all blocks in use. */
size_t block_bytes_in_use(void);
