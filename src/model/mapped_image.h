/* Which image a mapping record stands for. */
#pragma once

#include "event/record.h"
#include "model/space.h"

bool mapping_is_kernel_side(const struct record *record);
/* `is_live`: the kernel, its modules and the vDSO are the running ones. */
struct mapping mapping_from_record(struct image_set *images, const struct record *record,
				   bool is_live);
