/* The ARM instruction set. */
#include "arch/arm_encoding.h"
#include "base/cursor.h"

#define IS_BEFORE ARM_BIT(24)
#define IS_UP ARM_BIT(23)
#define WRITES_BACK ARM_BIT(21)
#define IS_LOAD ARM_BIT(20)
#define SETS_FLAGS ARM_BIT(20)

enum { SUB = 2, ADD = 4, TST = 8, CMP = 10, CMN = 11, MOV = 13, MVN = 15 };

static u32 rn(u32 word)
{
	return field(word, 16, 4);
}

static u32 rd(u32 word)
{
	return field(word, 12, 4);
}

arm_decoded arm_decode_multiple(u32 word)
{
	u32 list = field(word, 0, 16);
	u32 size = 4 * __builtin_popcount(list);
	u32 step = word & IS_UP ? size : -size;
	u32 first = word & IS_UP ? (word & IS_BEFORE ? 4 : 0) : step + (word & IS_BEFORE ? 0 : 4);
	if (!list || word & ARM_BIT(22) || rn(word) == ARM_PC)
		return plain(ARM_TRAP);
	return transfer(word & IS_LOAD, list, rn(word), first, word & WRITES_BACK ? step : 0);
}

arm_decoded arm_decode_coprocessor(u32 word)
{
	if ((word & 0x0fe00000) == 0x0c400000) /* two core registers at once */
		return writing(word & IS_LOAD ? ARM_BIT(rd(word)) | ARM_BIT(rn(word)) : 0);
	if ((word & 0x0e000000) == 0x0c000000) {
		u32 offset = field(word, 0, 8) * (word & IS_UP ? 4 : -4U);
		return transfer(word & IS_LOAD, 0, rn(word), word & IS_BEFORE ? offset : 0,
				word & WRITES_BACK ? offset : 0);
	}
	if ((word & 0x0f100010) != 0x0e100010)
		return writing(0);
	return rd(word) == ARM_PC ? with_flags(writing(0), true) : writing(ARM_BIT(rd(word)));
}

arm_decoded arm_decode_vector_transfer(u32 word)
{
	return writing(field(word, 0, 4) == ARM_PC ? 0 : ARM_BIT(rn(word)));
}

static arm_decoded single_transfer(u32 word, bool is_load, u32 list, u32 distance)
{
	u32 offset = word & IS_UP ? distance : -distance;
	return transfer(is_load, list, rn(word), word & IS_BEFORE ? offset : 0,
			word & IS_BEFORE && !(word & WRITES_BACK) ? 0 : offset);
}

static arm_decoded indexed_transfer(u32 word, u32 loaded)
{
	bool moves_base = !(word & IS_BEFORE) || word & WRITES_BACK;
	return writing(loaded | (moves_base ? ARM_BIT(rn(word)) : 0));
}

static arm_decoded decode_word_or_byte(u32 word)
{
	bool is_byte = word & ARM_BIT(22);
	bool is_load = word & IS_LOAD;
	if (!(word & ARM_BIT(25))) {
		arm_decoded whole =
			single_transfer(word, is_load, ARM_BIT(rd(word)), field(word, 0, 12));
		return is_byte ? narrowed(whole) : whole;
	}
	if ((word & 0x01f00060) == 0x01900000)
		return with_index(ARM_LOAD_INDEXED, rd(word), rn(word), field(word, 0, 4),
				  field(word, 7, 5));
	return indexed_transfer(word, is_load ? ARM_BIT(rd(word)) : 0);
}

static arm_decoded decode_half_or_double(u32 word)
{
	bool is_double = !(word & IS_LOAD) && word & 0x40;
	bool is_load = is_double ? !(word & 0x20) : word & IS_LOAD;
	u32 list = (is_double ? 3U : 1U) << rd(word);
	if (!(word & ARM_BIT(22)))
		return indexed_transfer(word, is_load ? list : 0);
	arm_decoded whole =
		single_transfer(word, is_load, list, field(word, 8, 4) << 4 | field(word, 0, 4));
	return is_double ? whole : narrowed(whole);
}

static arm_decoded decode_multiply_or_exclusive(u32 word)
{
	if (word & ARM_BIT(24))
		return writing((field(word, 20, 4) == 0xb ? 3U : 1U) << rd(word));
	bool is_long = word & ARM_BIT(23) || field(word, 21, 3) == 2;
	return with_flags(writing(ARM_BIT(rn(word)) | (is_long ? ARM_BIT(rd(word)) : 0)),
			  word & SETS_FLAGS);
}

static arm_decoded decode_miscellaneous(u32 word)
{
	if ((word & 0x0ffffff0) == 0x012fff10)
		return with_immediate(ARM_ADD, ARM_PC, field(word, 0, 4), 0);
	if ((word & 0x0ffffff0) == 0x012fff30)
		return plain(ARM_CALL);
	if (word & 0x80) /* multiplies of halves */
		return writing(ARM_BIT(rn(word)) |
			       (field(word, 21, 2) == 2 ? ARM_BIT(rd(word)) : 0));
	if (field(word, 4, 3) == 7)
		return plain(ARM_TRAP);
	if (field(word, 4, 3) == 0 && word & ARM_BIT(21)) /* msr */
		return with_flags(writing(0), true);
	return writing(ARM_BIT(rd(word)));
}

static arm_decoded decode_with_immediate(u32 word)
{
	u32 value = rotated_right(field(word, 0, 8), 2 * field(word, 8, 4));
	u32 opcode = field(word, 21, 4);
	if (opcode == ADD || opcode == SUB)
		return with_immediate(ARM_ADD, rd(word), rn(word), opcode == ADD ? value : -value);
	if (opcode == MOV || opcode == MVN)
		return with_immediate(ARM_SET, rd(word), 0, opcode == MOV ? value : ~value);
	if (opcode == CMP)
		return with_immediate(ARM_COMPARE, 0, rn(word), value);
	return writing(opcode >= TST && opcode <= CMN ? 0 : ARM_BIT(rd(word)));
}

static arm_decoded decode_with_register(u32 word)
{
	u32 opcode = field(word, 21, 4);
	if (opcode == MOV && !field(word, 4, 8))
		return with_immediate(ARM_ADD, rd(word), field(word, 0, 4), 0);
	if ((opcode != ADD && opcode != SUB) || field(word, 4, 3))
		return writing(opcode >= TST && opcode <= CMN ? 0 : ARM_BIT(rd(word)));
	arm_decoded sum =
		with_index(ARM_ADD_INDEX, rd(word), rn(word), field(word, 0, 4), field(word, 7, 5));
	sum.subtracts = opcode == SUB;
	return sum;
}

static arm_decoded decode_wide_move_or_hint(u32 word)
{
	if (word & ARM_BIT(21))
		return rn(word) ? with_flags(writing(0), true) : plain(ARM_NOP);
	return with_immediate(word & ARM_BIT(22) ? ARM_SET_TOP : ARM_SET, rd(word), 0,
			      rn(word) << 12 | field(word, 0, 12));
}

static arm_decoded decode_media(u32 word)
{
	u32 opcode = field(word, 20, 5);
	if (opcode == 0x1f && field(word, 5, 3) == 7)
		return plain(ARM_TRAP);
	if (opcode < 0x10 || opcode > 0x18)
		return writing(ARM_BIT(rd(word)));
	return writing(ARM_BIT(rn(word)) | (opcode == 0x14 ? ARM_BIT(rd(word)) : 0));
}

static u32 branch_destination(u32 word, u32 address)
{
	return address + 8 + 4 * sign_extended(field(word, 0, 24), 24);
}

static arm_decoded decode_unconditional(u32 word, u32 address)
{
	if (field(word, 25, 3) == 5)
		return with_immediate(ARM_CALL, 0, 0,
				      branch_destination(word, address) + 2 * field(word, 24, 1) +
					      1);
	if ((word & 0x0f100000) == 0x04000000)
		return arm_decode_vector_transfer(word);
	/* Vector arithmetic, preloads and barriers. */
	bool is_known = field(word, 25, 3) == 1 || (word & 0x0c10f000) == 0x0410f000;
	bool is_thumb_call = word >> 20 == 0xf7f;
	return plain(is_known && !is_thumb_call ? ARM_OTHER : ARM_TRAP);
}

static arm_decoded decode_conditional(u32 word, u32 address)
{
	bool is_arithmetic = (word & 0x01900000) != 0x01000000;
	switch (field(word, 25, 3)) {
	case 0:
		if ((word & 0x90) == 0x90)
			return word & 0x60 ? decode_half_or_double(word) :
					     decode_multiply_or_exclusive(word);
		return is_arithmetic ? with_flags(decode_with_register(word), word & SETS_FLAGS) :
				       decode_miscellaneous(word);
	case 1:
		return is_arithmetic ? with_flags(decode_with_immediate(word), word & SETS_FLAGS) :
				       decode_wide_move_or_hint(word);
	case 2:
		return decode_word_or_byte(word);
	case 3:
		return word & 0x10 ? decode_media(word) : decode_word_or_byte(word);
	case 4:
		return arm_decode_multiple(word);
	case 5:
		return with_immediate(word & ARM_BIT(24) ? ARM_CALL : ARM_BRANCH, 0, 0,
				      branch_destination(word, address));
	default:
		return field(word, 24, 4) == 15 ? plain(ARM_SYSTEM_CALL) :
						  arm_decode_coprocessor(word);
	}
}

struct arm_instruction arm_decode(struct bytes code, u32 address, u8 *it_state)
{
	if (address & 1)
		return thumb_decode(code, address, it_state);
	u32 word = code.size >= 4 && !(address & 2) ? load_u32(code.data) : UINT32_MAX;
	u32 condition = word >> 28;
	arm_decoded instruction = condition > ARM_ALWAYS ? decode_unconditional(word, address) :
							   decode_conditional(word, address);
	instruction.length = 4;
	instruction.condition = MIN(condition, ARM_ALWAYS);
	return instruction;
}
