/* The frame of 32-bit ARM code as its function built it, for code from which no return is found. */
#pragma once

#include "unwind/arm_state.h"

/* `address` follows a call unless `is_exact`. */
bool arm_layout_from_start(const struct arm_code *code, u32 address, bool is_exact,
			   struct arm_layout *layout);
