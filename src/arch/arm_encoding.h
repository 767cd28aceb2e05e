/* What the decoders of ARM and of Thumb share. */
#pragma once

#include "arch/arm_decode.h"

typedef struct arm_instruction arm_decoded;

static inline u32 field(u32 word, unsigned lowest, unsigned width)
{
	return word >> lowest & (ARM_BIT(width) - 1);
}

static inline u32 sign_extended(u32 value, unsigned width)
{
	return (value ^ ARM_BIT(width - 1)) - ARM_BIT(width - 1);
}

static inline u32 rotated_right(u32 value, unsigned distance)
{
	return value >> distance | value << (-distance & 31);
}

static inline arm_decoded plain(enum arm_operation operation)
{
	return (arm_decoded){ .operation = operation };
}

static inline arm_decoded writing(u32 registers)
{
	return (arm_decoded){ .written = registers };
}

static inline arm_decoded with_flags(arm_decoded instruction, bool sets_flags)
{
	instruction.sets_flags = sets_flags;
	return instruction;
}

static inline arm_decoded with_immediate(enum arm_operation operation, u32 target, u32 base,
					 u32 immediate)
{
	return (arm_decoded){
		.operation = operation, .target = target, .base = base, .immediate = immediate
	};
}

static inline arm_decoded with_index(enum arm_operation operation, u32 target, u32 base, u32 index,
				     u32 shift)
{
	return (arm_decoded){ .operation = operation,
			      .target = target,
			      .base = base,
			      .index = index,
			      .shift = shift };
}

static inline arm_decoded transfer(bool is_load, u32 list, u32 base, u32 offset, u32 writeback)
{
	return (arm_decoded){ .operation = is_load ? ARM_LOAD : ARM_STORE,
			      .list = list,
			      .base = base,
			      .immediate = offset,
			      .writeback = writeback };
}

/* A transfer of bytes or halves, whose values are not followed. */
static inline arm_decoded narrowed(arm_decoded instruction)
{
	instruction.written |= instruction.operation == ARM_LOAD ? instruction.list : 0;
	instruction.list = 0;
	return instruction;
}

/* These have the same bits in both sets, once Thumb's first half is put on top. */
arm_decoded arm_decode_multiple(u32 word);
arm_decoded arm_decode_coprocessor(u32 word);
arm_decoded arm_decode_vector_transfer(u32 word);

arm_decoded thumb_decode(struct bytes code, u32 address, u8 *it_state);
