/* The chunk that carries the code of the hottest functions. */
#pragma once

#include "format/sear/names.h"
#include "profile/code_store.h"

MUST_USE struct error *bodies_write(ZSTD_CCtx *zstd, const struct code_store *store, u32 image_base,
				    struct output *file);
/* False if the chunk is damaged. `images` has the profile's id for each of the file's. */
bool bodies_read(ZSTD_DCtx *zstd, const struct chunk *chunk, struct output *buffer,
		 const u32_vector *images, struct code_store *store);
