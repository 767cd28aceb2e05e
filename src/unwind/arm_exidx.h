/* .ARM.exidx and .ARM.extab (Exception Handling ABI for the Arm Architecture). */
#pragma once

#include "unwind/arm_state.h"

/*
 * Takes down the frame of the function that makes the call at `address`, and puts its return
 * address into the pc. The tables hold only at calls. False, with the state spoilt, if they say
 * nothing.
 */
bool arm_exidx_leave(const struct elf_file *file, u32 address, struct arm_state *state);
