/* What an A64 instruction does to the flow of control and to the general registers. */
#pragma once

#include "base/types.h"

#define ARM64_FP 29
#define ARM64_LR 30
#define ARM64_SP 31
#define ARM64_NONE 32 /* no register, the zero register, or a vector register */

enum arm64_operation {
	ARM64_OTHER, /* may overwrite `first` and `second` */
	ARM64_CONSTANT, /* first = immediate */
	ARM64_ADD, /* first = base + immediate; moves too */
	ARM64_ADD_REGISTER, /* first = base + second * immediate */
	ARM64_LOAD, /* 64 bits each to first and second, from base + immediate */
	ARM64_STORE,
	ARM64_CALL, /* these three go to the register `base`, or else `immediate` bytes on */
	ARM64_JUMP,
	ARM64_RETURN,
	ARM64_BRANCH, /* a conditional jump */
	ARM64_SYSTEM_CALL,
	ARM64_TRAP,
};

struct arm64_instruction {
	enum arm64_operation operation;
	u8 first, second, base;
	s64 immediate;
	s32 writeback; /* added to `base` afterwards */
};

/* Signing and authenticating a pointer count as leaving it alone. */
struct arm64_instruction arm64_decode(u32 word);
