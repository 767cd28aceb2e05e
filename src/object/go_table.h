/* Go's own function table (pclntab), which stripping leaves in place. */
#pragma once

#include "object/image.h"

struct go_frame {
	u32 sp_delta; /* how far the function has lowered the stack pointer at this address */
	bool is_outermost; /* runtime.goexit, mstart, rt0_go */
	bool switches_stack; /* it writes the stack pointer, so sp_delta may not hold */
	const char *name;
};

bool go_table_frame(const struct go_table *table, u64 address, struct go_frame *frame);
