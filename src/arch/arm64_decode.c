/* The groups and fields are those of the Arm Architecture Reference Manual, chapter C4. */
#include "arch/arm64_decode.h"

static u32 field(u32 word, unsigned lowest, unsigned width)
{
	return word >> lowest & ((1U << width) - 1);
}

static s64 signed_field(u32 word, unsigned lowest, unsigned width)
{
	s64 sign = INT64_C(1) << (width - 1);
	return (field(word, lowest, width) ^ sign) - sign;
}

/* For a field in which 31 is the zero register, and not sp. */
static u8 general(u32 word, unsigned lowest)
{
	u8 number = field(word, lowest, 5);
	return number == 31 ? ARM64_NONE : number;
}

static struct arm64_instruction make(enum arm64_operation operation, u8 first, u8 base,
				     s64 immediate)
{
	return (struct arm64_instruction){ operation, first, ARM64_NONE, base, immediate };
}

static struct arm64_instruction overwrite(u8 number)
{
	return make(ARM64_OTHER, number, ARM64_NONE, 0);
}

static struct arm64_instruction decode_immediate(u32 word)
{
	u8 target = field(word, 0, 5);
	if ((word & 0xbf800000) == 0x91000000) {
		s64 amount = (s64)field(word, 10, 12) << 12 * field(word, 22, 1);
		return make(ARM64_ADD, target, field(word, 5, 5),
			    field(word, 30, 1) ? -amount : amount);
	}
	if ((word & 0x7fc00000) == 0x52800000)
		return make(ARM64_CONSTANT, general(word, 0), ARM64_NONE,
			    (s64)field(word, 5, 16) << 16 * field(word, 21, 1));
	bool is_logical = field(word, 23, 6) == 0x24;
	return overwrite(is_logical && field(word, 29, 2) != 3 ? target : general(word, 0));
}

static struct arm64_instruction decode_registers(u32 word)
{
	if ((word & 0xffe0ffe0) == 0xaa0003e0 && general(word, 16) != ARM64_NONE)
		return make(ARM64_ADD, general(word, 0), general(word, 16), 0);
	if ((word & 0xbfe06000) == 0x8b206000) {
		s64 scale = 1 << field(word, 10, 3);
		return (struct arm64_instruction){ ARM64_ADD_REGISTER, field(word, 0, 5),
						   general(word, 16), field(word, 5, 5),
						   field(word, 30, 1) ? -scale : scale };
	}
	bool is_extended_add = (word & 0x3fe00000) == 0x0b200000;
	bool only_sets_flags = (word & 0x1fe00000) == 0x1a400000;
	bool is_authentication = (word & 0xffff0000) == 0xdac10000;
	if (only_sets_flags || is_authentication)
		return overwrite(ARM64_NONE);
	return overwrite(is_extended_add ? field(word, 0, 5) : general(word, 0));
}

static struct arm64_instruction decode_control(u32 word)
{
	if ((word & 0x7c000000) == 0x14000000)
		return make(word >> 31 ? ARM64_CALL : ARM64_JUMP, ARM64_NONE, ARM64_NONE,
			    4 * signed_field(word, 0, 26));
	if ((word & 0x7e000000) == 0x34000000 || word >> 24 == 0x54)
		return make(ARM64_BRANCH, ARM64_NONE, ARM64_NONE, 4 * signed_field(word, 5, 19));
	if ((word & 0x7e000000) == 0x36000000)
		return make(ARM64_BRANCH, ARM64_NONE, ARM64_NONE, 4 * signed_field(word, 5, 14));
	if ((word & 0xfe9f0000) == 0xd61f0000 && field(word, 21, 2) != 3) {
		static const u8 operations[] = { ARM64_JUMP, ARM64_CALL, ARM64_RETURN };
		/* retaa and retab name no register. */
		u8 target = field(word, 5, 5) == 31 ? ARM64_LR : field(word, 5, 5);
		return make(operations[field(word, 21, 2)], ARM64_NONE, target, 0);
	}
	if ((word & 0xffe0001f) == 0xd4000001)
		return make(ARM64_SYSTEM_CALL, 0, ARM64_NONE, 0);
	if (word >> 24 == 0xd4)
		return make(ARM64_TRAP, ARM64_NONE, ARM64_NONE, 0);
	bool reads_system_register = (word & 0xffe00000) == 0xd5200000;
	return overwrite(reads_system_register ? general(word, 0) : ARM64_NONE);
}

/* `indexing` is 1 if the base moves after the access, and 3 if it moves before. */
static struct arm64_instruction transfer(u32 word, bool is_load, bool is_whole, u8 second,
					 s64 offset, unsigned indexing)
{
	struct arm64_instruction result = overwrite(ARM64_NONE);
	result.base = field(word, 5, 5);
	result.immediate = indexing == 1 ? 0 : offset;
	result.writeback = indexing % 2 ? (s32)offset : 0;
	bool is_vector = field(word, 26, 1);
	if (!is_vector && (is_load || is_whole)) {
		result.first = general(word, 0);
		result.second = second;
		if (is_whole)
			result.operation = is_load ? ARM64_LOAD : ARM64_STORE;
	}
	return result;
}

static struct arm64_instruction decode_memory(u32 word)
{
	u32 size = field(word, 30, 2);
	bool is_vector = field(word, 26, 1);
	if (field(word, 27, 3) == 5) {
		s64 unit = is_vector ? 4 << size : size == 2 ? 8 : 4;
		return transfer(word, field(word, 22, 1), size == 2, general(word, 10),
				unit * signed_field(word, 15, 7), field(word, 23, 2));
	}
	u32 opcode = field(word, 22, 2);
	bool is_prefetch = size == 3 && opcode == 2 && !is_vector;
	bool is_whole = size == 3 && opcode < 2;
	if (field(word, 27, 3) == 7 && field(word, 24, 1))
		return transfer(word, opcode && !is_prefetch, is_whole, ARM64_NONE,
				(s64)field(word, 10, 12) << size, 0);
	if (field(word, 27, 3) == 7 && !field(word, 21, 1))
		return transfer(word, opcode && !is_prefetch, is_whole, ARM64_NONE,
				signed_field(word, 12, 9), field(word, 10, 2));
	bool is_literal = field(word, 27, 3) == 3;
	return overwrite(!is_vector && (opcode || is_literal) ? general(word, 0) : ARM64_NONE);
}

struct arm64_instruction arm64_decode(u32 word)
{
	if (word >> 16 == 0)
		return make(ARM64_TRAP, ARM64_NONE, ARM64_NONE, 0);
	if (field(word, 26, 3) == 4)
		return decode_immediate(word);
	if (field(word, 26, 3) == 5)
		return decode_control(word);
	if (field(word, 25, 3) == 5)
		return decode_registers(word);
	if (field(word, 27, 1) && !field(word, 25, 1))
		return decode_memory(word);
	/* SVE's addvl, which makes room for vectors on the stack. */
	return overwrite((word & 0xffa0f800) == 0x04205000 ? field(word, 0, 5) : ARM64_NONE);
}
