/*
 * Just enough x86-64 decoding to follow code: an instruction's length, opcode and operands.
 * Capstone is not used, because unwinding must work where it is not installed.
 */
#pragma once

#include "base/types.h"

/* Opcodes of the two-byte map are 0x0f00 and up; all of the longer maps are X86_OTHER. */
#define X86_OTHER 0xffff
#define X86_LONGEST_CALL 7 /* without prefixes */
/* Registers as instructions number them. */
#define X86_RSP 4
#define X86_RBP 5

struct x86_instruction {
	u16 opcode;
	u8 length;
	bool is_wide; /* REX.W */
	u8 opcode_register; /* the low three bits of the opcode, with REX.B */
	/* From ModRM, with their REX bits. */
	u8 mode, reg, base;
	bool has_index, is_rip_relative;
	s32 displacement;
	s64 immediate;
};

bool x86_decode(struct bytes code, struct x86_instruction *instruction);

/* Where an instruction leads. A direct target is `immediate` bytes past its end. */
enum x86_control {
	X86_ONWARD,
	X86_CALL,
	X86_JUMP,
	X86_INDIRECT_JUMP,
	X86_BRANCH, /* a conditional jump */
	X86_RETURN, /* one that pops nothing more */
	X86_TRAP,
};

enum x86_control x86_control_of(const struct x86_instruction *instruction);
bool x86_is_push(const struct x86_instruction *instruction);
bool x86_is_pop(const struct x86_instruction *instruction);
/* The register that a 64-bit mov, lea or arithmetic instruction writes, or -1. */
int x86_written_register(const struct x86_instruction *instruction);
/* Whether the last instruction of this code can be a call. */
bool x86_ends_in_call(struct bytes code);
