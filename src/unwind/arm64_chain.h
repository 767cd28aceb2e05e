/*
 * The kernel's chains follow frame records, so on arm64 they lack the caller of a function that has
 * not linked a record of its own. These find it in the link register; 0 means that none is missing.
 */
#pragma once

#include "unwind/unwinder.h"

/* `walk` has the user's registers. */
u64 arm64_missing_user_caller(const struct walk *walk, u64 pc);
/* `next` is the address that follows `pc` in the chain. */
u64 arm64_missing_kernel_caller(const struct unwind_input *input, u64 pc, u64 next);
