/*
 * 32-bit ARM and Thumb-2 instructions, reduced to what they do to the core registers. The encodings
 * are those of the ARMv7-A Architecture Reference Manual, chapters A5 and A6.
 */
#pragma once

#include "base/types.h"

#define ARM_THUMB_FP 7
#define ARM_FP 11
#define ARM_IP 12
#define ARM_SP 13
#define ARM_LR 14
#define ARM_PC 15
#define ARM_BIT(number) (1U << (number))

#define ARM_ALWAYS 14
#define ARM_IF_REGISTER 15 /* cbz and cbnz, which do not look at the flags */

enum arm_operation {
	ARM_OTHER, /* only `written` and `sets_flags` tell of it */
	ARM_NOP,
	ARM_TRAP, /* or no instruction at all */
	ARM_SET, /* target = immediate */
	ARM_SET_TOP, /* movt */
	ARM_ADD, /* target = base + immediate; also mov, and bx */
	ARM_ADD_INDEX, /* target = base + (index << shift), or minus */
	ARM_COMPARE, /* base with immediate */
	ARM_LOAD, /* the words of `list`, from base + immediate; then base += writeback */
	ARM_STORE,
	ARM_LOAD_INDEXED, /* target = the word at base + (index << shift) */
	ARM_BRANCH, /* to immediate */
	ARM_TABLE_BRANCH, /* tbb and tbh: entries of 1 << shift bytes follow */
	ARM_CALL, /* to immediate, or to a register if that is 0 */
	ARM_SYSTEM_CALL,
};

struct arm_instruction {
	u8 operation, length, condition;
	u8 target, base, index, shift;
	bool subtracts, sets_flags;
	bool is_descending; /* ldrd and strd may put the higher register first */
	u16 list; /* empty if what moves is not whole words of core registers */
	u16 written; /* registers that get a value of which nothing is said here */
	u32 immediate, writeback;
};

/*
 * Bit 0 of `address`, and of a branch's destination, means Thumb. `it_state` carries an IT block
 * from one instruction to the next, and is 0 outside of one.
 */
struct arm_instruction arm_decode(struct bytes code, u32 address, u8 *it_state);

static inline bool thumb_is_wide(u16 first_half)
{
	return first_half >= 0xe800;
}

/* A bit for each register that it changes. A call's own are left out. */
static inline u32 arm_written(const struct arm_instruction *instruction)
{
	const u32 moved_base = instruction->writeback ? ARM_BIT(instruction->base) : 0;
	switch (instruction->operation) {
	case ARM_SET:
	case ARM_SET_TOP:
	case ARM_ADD:
	case ARM_ADD_INDEX:
	case ARM_LOAD_INDEXED:
		return ARM_BIT(instruction->target);
	case ARM_LOAD:
		return instruction->written | instruction->list | moved_base;
	case ARM_STORE:
		return moved_base;
	case ARM_BRANCH:
	case ARM_TABLE_BRANCH:
		return ARM_BIT(ARM_PC);
	default:
		return instruction->written;
	}
}

static inline bool arm_writes(const struct arm_instruction *instruction, unsigned number)
{
	return arm_written(instruction) & ARM_BIT(number);
}
