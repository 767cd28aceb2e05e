/* Finds the caller of 32-bit ARM code, from its tables where they hold, else from its instructions.
 */
#pragma once

#include "unwind/arm_state.h"

/*
 * Gives the caller's registers in terms of those at `address`, which follows a call unless
 * `is_exact`. Its sp is relative or loaded, and its pc is a register or is loaded by sp's base.
 */
bool arm_find_caller(const struct arm_code *code, u32 address, bool is_exact,
		     struct arm_state *caller);
/* Whether this is the first code of a process or a thread. */
bool arm_is_entry_code(const struct arm_code *code, u32 address);
bool arm_is_thread_start(const struct arm_code *code, u32 return_address);
