/* What arm64's registers hold after some instructions, in terms of what they held before. */
#pragma once

#include "arch/arm64_decode.h"
#include "unwind/rule.h"

enum value_origin {
	VALUE_UNKNOWN,
	VALUE_CONSTANT,
	VALUE_LINK,
	VALUE_SP, /* plus the offset */
	VALUE_FP,
	VALUE_AT_SP, /* the word at that address */
	VALUE_AT_FP,
};

struct arm64_value {
	u8 origin;
	s32 offset;
};

struct arm64_save {
	struct arm64_value address, value;
};

struct arm64_values {
	struct arm64_value registers[ARM64_NONE + 1];
	struct arm64_save saved_fp, saved_link; /* the last store of each */
};

/* After a call the link register is of no use, so `has_link` is false for a return address. */
struct arm64_values arm64_values_at_start(bool has_link);
void arm64_values_apply(struct arm64_values *values, struct arm64_instruction instruction);
/* Beyond the code, or out of step with it, it is ARM64_TRAP. */
struct arm64_instruction arm64_instruction_at(struct image *image, u64 offset);

static inline bool arm64_is_straight(struct arm64_instruction instruction)
{
	return instruction.operation < ARM64_CALL || instruction.operation == ARM64_SYSTEM_CALL;
}
