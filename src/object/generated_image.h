/* How the definitions of a live runtime's code are kept from growing without end. */
#pragma once

#include "object/image.h"

/*
 * For the one thread that defines, between frames. True if it has begun to forget: the caller must
 * then at once keep each offset that it will use again without defining it. The samples that had
 * been read by the time `named_until` must need no definition any more.
 */
bool image_retire_definitions(struct image *generated, u64 named_until);
void image_keep_definition(struct image *generated, u64 offset);
