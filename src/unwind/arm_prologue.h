/* The frame of 32-bit ARM code as its function built it, for code from which no return is found. */
#pragma once

#include "unwind/arm_state.h"

enum arm_place {
	ARM_PLACE_ANY,
	ARM_PLACE_IN_FRAME, /* known to be between a prologue and an epilogue */
	ARM_PLACE_AFTER_CALL,
};

bool arm_layout_from_start(const struct arm_code *code, u32 address, enum arm_place place,
			   struct arm_layout *layout);
