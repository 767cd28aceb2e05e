/* Which image a mapping record stands for. */
#pragma once

#include "event/record.h"
#include "model/space.h"

bool mapping_is_kernel_side(const struct record *record);
/* `is_live`: the kernel, its modules and the vDSO are the running ones. */
struct mapping mapping_from_record(struct image_set *images, const struct record *record,
				   bool is_live);
/*
 * 32-bit ARM gives every process a page of helpers, of which no record tells. If `mapping` is the
 * signal page that comes with it, this changes it to that page.
 */
bool mapping_implies_vectors(struct image_set *images, struct mapping *mapping);
