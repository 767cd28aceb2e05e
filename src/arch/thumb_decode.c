/* The Thumb-2 instruction set. A wide instruction is one word here, with its first half on top. */
#include "arch/arm_encoding.h"
#include "base/cursor.h"

enum { ORR = 2, ORN = 3, ADD = 8, SUB = 13 };

static arm_decoded branch(u32 address, u32 distance, u32 condition)
{
	arm_decoded instruction = with_immediate(ARM_BRANCH, 0, 0, address + 4 + distance);
	instruction.condition = condition;
	return instruction;
}

/* The narrow instructions that set the flags unless they are in an IT block. */
static arm_decoded decode_narrow_arithmetic(u32 half)
{
	u32 low = field(half, 0, 3), middle = field(half, 3, 3), high = field(half, 8, 3);
	u32 small = field(half, 6, 3), byte = field(half, 0, 8);
	switch (half >> 11) {
	case 3:
		if (half & 0x400)
			return with_immediate(ARM_ADD, low, middle, half & 0x200 ? -small : small);
		return half & 0x200 ? writing(ARM_BIT(low)) :
				      with_index(ARM_ADD_INDEX, low, middle, small, 0);
	case 4:
		return with_immediate(ARM_SET, high, 0, byte);
	case 5:
		return with_flags(with_immediate(ARM_COMPARE, 0, high, byte), true);
	case 6:
		return with_immediate(ARM_ADD, high, high, byte);
	case 7:
		return with_immediate(ARM_ADD, high, high, -byte);
	default:
		if (half >> 8 == 0x42 && field(half, 6, 2) != 1) /* tst, cmp, cmn */
			return with_flags(writing(0), true);
		return half >> 6 ? writing(ARM_BIT(low)) : with_immediate(ARM_ADD, low, middle, 0);
	}
}

static arm_decoded decode_high_registers(u32 half)
{
	u32 target = field(half, 7, 1) << 3 | field(half, 0, 3);
	u32 source = field(half, 3, 4);
	switch (field(half, 8, 2)) {
	case 0:
		return with_index(ARM_ADD_INDEX, target, target, source, 0);
	case 1:
		return with_flags(writing(0), true);
	case 2:
		return half == 0x46c0 ? plain(ARM_NOP) : with_immediate(ARM_ADD, target, source, 0);
	default:
		if (field(half, 0, 3))
			return plain(ARM_TRAP);
		return half & 0x80 ? plain(ARM_CALL) : with_immediate(ARM_ADD, ARM_PC, source, 0);
	}
}

static arm_decoded decode_narrow_miscellaneous(u32 half, u32 address)
{
	u32 list = field(half, 0, 8);
	u32 size = 4 * __builtin_popcount(field(half, 0, 9));
	u32 extra = field(half, 8, 1);
	if ((half & 0x500) == 0x100)
		return branch(address, field(half, 9, 1) << 6 | field(half, 3, 5) << 1,
			      ARM_IF_REGISTER);
	switch (field(half, 8, 4)) {
	case 0:
		return with_immediate(ARM_ADD, ARM_SP, ARM_SP,
				      field(half, 0, 7) * (half & 0x80 ? -4U : 4));
	case 2:
	case 10:
		return writing(ARM_BIT(field(half, 0, 3)));
	case 4:
	case 5:
		return transfer(false, list | extra << ARM_LR, ARM_SP, -size, -size);
	case 12:
	case 13:
		return transfer(true, list | extra << ARM_PC, ARM_SP, 0, size);
	case 15:
		return plain(field(half, 0, 8) ? ARM_OTHER : ARM_NOP);
	default:
		return plain(ARM_TRAP);
	}
}

static arm_decoded decode_narrow(u32 half, u32 address)
{
	u32 low = ARM_BIT(field(half, 0, 3)), high = field(half, 8, 3), byte = field(half, 0, 8);
	bool is_load = half & 0x800;
	switch (half >> 12) {
	case 4:
		return is_load ? transfer(true, ARM_BIT(high), ARM_PC, 4 * byte, 0) :
				 decode_high_registers(half);
	case 5:
		return writing(field(half, 9, 3) >= 3 ? low : 0);
	case 6:
		return transfer(is_load, low, field(half, 3, 3), 4 * field(half, 6, 5), 0);
	case 7:
	case 8:
		return writing(is_load ? low : 0);
	case 9:
		return transfer(is_load, ARM_BIT(high), ARM_SP, 4 * byte, 0);
	case 10:
		return half & 0x800 ?
			       with_immediate(ARM_ADD, high, ARM_SP, 4 * byte) :
			       with_immediate(ARM_ADD, high, ARM_PC, 4 * byte - (address & 2));
	case 11:
		return decode_narrow_miscellaneous(half, address);
	case 12:
		return transfer(is_load, byte, high, 0,
				is_load && byte & ARM_BIT(high) ? 0 : 4 * __builtin_popcount(byte));
	case 13:
		if (field(half, 8, 4) >= ARM_ALWAYS)
			return plain(half & 0x100 ? ARM_SYSTEM_CALL : ARM_TRAP);
		return branch(address, 2 * sign_extended(byte, 8), field(half, 8, 4));
	default:
		return branch(address, 2 * sign_extended(field(half, 0, 11), 11), ARM_ALWAYS);
	}
}

static u32 rn(u32 word)
{
	return field(word, 16, 4);
}

static u32 rt(u32 word)
{
	return field(word, 12, 4);
}

static u32 rd(u32 word)
{
	return field(word, 8, 4);
}

/* Where a destination is the pc, the instruction has none. */
static u32 unless_pc(u32 number)
{
	return number == ARM_PC ? 0 : ARM_BIT(number);
}

static arm_decoded decode_double_or_exclusive(u32 word)
{
	bool is_load = word & ARM_BIT(20);
	if (word & (ARM_BIT(24) | ARM_BIT(21))) {
		u32 offset = field(word, 0, 8) * (word & ARM_BIT(23) ? 4 : -4U);
		arm_decoded pair =
			transfer(is_load, ARM_BIT(rt(word)) | ARM_BIT(rd(word)), rn(word),
				 word & ARM_BIT(24) ? offset : 0, word & ARM_BIT(21) ? offset : 0);
		pair.is_descending = rt(word) > rd(word);
		return pair;
	}
	if ((word & 0xfff0ffe0) == 0xe8d0f000)
		return with_index(ARM_TABLE_BRANCH, 0, rn(word), field(word, 0, 4),
				  field(word, 4, 1));
	if (is_load)
		return writing(unless_pc(rt(word)) | unless_pc(rd(word)));
	return writing(unless_pc(word & ARM_BIT(23) ? field(word, 0, 4) : rd(word)));
}

static arm_decoded decode_shifted_register(u32 word)
{
	u32 opcode = field(word, 21, 4);
	u32 shift = field(word, 12, 3) << 2 | field(word, 6, 2);
	if (rd(word) == ARM_PC || field(word, 4, 2))
		return writing(unless_pc(rd(word)));
	if (opcode == ORR && rn(word) == ARM_PC && !shift)
		return with_immediate(ARM_ADD, rd(word), field(word, 0, 4), 0);
	if (opcode != ADD && opcode != SUB)
		return writing(ARM_BIT(rd(word)));
	arm_decoded sum = with_index(ARM_ADD_INDEX, rd(word), rn(word), field(word, 0, 4), shift);
	sum.subtracts = opcode == SUB;
	return sum;
}

static u32 twelve_bits(u32 word)
{
	return field(word, 26, 1) << 11 | field(word, 12, 3) << 8 | field(word, 0, 8);
}

static arm_decoded decode_modified_immediate(u32 word)
{
	static const u32 repeats[] = { 1, 0x00010001, 0x01000100, 0x01010101 };
	u32 bits = twelve_bits(word);
	u32 value = bits >> 10 ? rotated_right(0x80 | field(bits, 0, 7), bits >> 7) :
				 field(bits, 0, 8) * repeats[bits >> 8];
	u32 opcode = field(word, 21, 4);
	if (rd(word) == ARM_PC)
		return opcode == SUB ? with_immediate(ARM_COMPARE, 0, rn(word), value) : writing(0);
	if (opcode == ADD || opcode == SUB)
		return with_immediate(ARM_ADD, rd(word), rn(word), opcode == ADD ? value : -value);
	if ((opcode == ORR || opcode == ORN) && rn(word) == ARM_PC)
		return with_immediate(ARM_SET, rd(word), 0, opcode == ORR ? value : ~value);
	return writing(ARM_BIT(rd(word)));
}

static arm_decoded decode_plain_immediate(u32 word, u32 address)
{
	u32 opcode = field(word, 20, 5);
	u32 value = twelve_bits(word);
	if (opcode == 0 || opcode == 10)
		return with_immediate(ARM_ADD, rd(word), rn(word),
				      (opcode ? -value : value) -
					      (rn(word) == ARM_PC ? address & 2 : 0));
	if (opcode == 4 || opcode == 12)
		return with_immediate(opcode == 4 ? ARM_SET : ARM_SET_TOP, rd(word), 0,
				      rn(word) << 12 | value);
	return writing(ARM_BIT(rd(word)));
}

static arm_decoded decode_control(u32 word)
{
	if (word == 0xf3af8000)
		return plain(ARM_NOP);
	if (word & ARM_BIT(26))
		return plain(ARM_TRAP);
	if (field(word, 21, 2) == 3) /* mrs */
		return writing(ARM_BIT(rd(word)));
	return with_flags(writing(0), !field(word, 21, 2)); /* msr, or hints and barriers */
}

static arm_decoded decode_wide_branch(u32 word, u32 address)
{
	u32 sign = field(word, 26, 1), j1 = field(word, 13, 1), j2 = field(word, 11, 1);
	u32 low = field(word, 0, 11) << 1;
	if (!(word & 0x5000)) {
		if (field(word, 22, 4) >= ARM_ALWAYS)
			return decode_control(word);
		u32 near = sign << 20 | j2 << 19 | j1 << 18 | field(word, 16, 6) << 12 | low;
		return branch(address, sign_extended(near, 21), field(word, 22, 4));
	}
	u32 far = sign << 24 | (j1 ^ sign ^ 1) << 23 | (j2 ^ sign ^ 1) << 22 |
		  field(word, 16, 10) << 12 | low;
	arm_decoded instruction =
		branch(word & 0x1000 ? address : address & ~3U, sign_extended(far, 25), ARM_ALWAYS);
	if (word & 0x4000)
		instruction.operation = ARM_CALL;
	return instruction;
}

static arm_decoded decode_single(u32 word)
{
	bool is_load = word & ARM_BIT(20);
	bool is_word = field(word, 21, 2) == 2;
	u32 list = is_word ? ARM_BIT(rt(word)) : unless_pc(rt(word));
	arm_decoded whole;
	if (word & ARM_BIT(23) || rn(word) == ARM_PC) {
		u32 distance = field(word, 0, 12);
		whole = transfer(is_load, list, rn(word), word & ARM_BIT(23) ? distance : -distance,
				 0);
	} else if (word & 0x800) {
		u32 offset = word & 0x200 ? field(word, 0, 8) : -field(word, 0, 8);
		whole = transfer(is_load, list, rn(word), word & 0x400 ? offset : 0,
				 word & 0x100 ? offset : 0);
	} else if (field(word, 6, 6)) {
		return plain(ARM_TRAP);
	} else if (is_load && is_word) {
		return with_index(ARM_LOAD_INDEXED, rt(word), rn(word), field(word, 0, 4),
				  field(word, 4, 2));
	} else {
		return writing(is_load ? list : 0);
	}
	return is_word ? whole : narrowed(whole);
}

static arm_decoded decode_wide(u32 word, u32 address)
{
	u32 first = word >> 16;
	bool sets_flags = word & ARM_BIT(20);
	if ((first & 0xfe40) == 0xe800)
		return field(word, 23, 1) == field(word, 24, 1) ? plain(ARM_TRAP) :
								  arm_decode_multiple(word);
	if ((first & 0xfe40) == 0xe840)
		return decode_double_or_exclusive(word);
	if ((first & 0xfe00) == 0xea00)
		return with_flags(decode_shifted_register(word), sets_flags);
	if ((first & 0xec00) == 0xec00)
		return arm_decode_coprocessor(word);
	if ((first & 0xf800) == 0xf000 && word & 0x8000)
		return decode_wide_branch(word, address);
	if ((first & 0xf800) == 0xf000)
		return first & 0x200 ? decode_plain_immediate(word, address) :
				       with_flags(decode_modified_immediate(word), sets_flags);
	if ((first & 0xff10) == 0xf900)
		return arm_decode_vector_transfer(word);
	if ((first & 0xfe00) == 0xf800)
		return decode_single(word);
	if ((first & 0xff00) == 0xfa00 && rt(word) != ARM_PC)
		return plain(ARM_TRAP);
	if ((first & 0xff80) == 0xfb80) /* long multiplies, and divisions */
		return writing(unless_pc(rt(word)) | ARM_BIT(rd(word)));
	return with_flags(writing(ARM_BIT(rd(word))),
			  (first & 0xff90) == 0xfa10 && !field(word, 4, 4));
}

arm_decoded thumb_decode(struct bytes code, u32 address, u8 *it_state)
{
	struct cursor cursor = cursor_at(code, 0);
	u32 half = cursor_u16(&cursor);
	arm_decoded instruction;
	if (thumb_is_wide(half)) {
		instruction = decode_wide(half << 16 | cursor_u16(&cursor), address);
	} else if (half < 0x4400) {
		instruction = decode_narrow_arithmetic(half);
		instruction.sets_flags |= !*it_state;
	} else {
		instruction = decode_narrow(half, address);
	}
	if (cursor.failed)
		instruction = plain(ARM_TRAP);
	instruction.length = thumb_is_wide(half) ? 4 : 2;
	/* A literal is addressed from the pc's word. */
	if (instruction.operation == ARM_LOAD && instruction.base == ARM_PC)
		instruction.immediate -= address & 2;
	if (*it_state)
		instruction.condition = MIN(*it_state >> 4, ARM_ALWAYS);
	else if (instruction.operation != ARM_BRANCH)
		instruction.condition = ARM_ALWAYS;
	if (half >> 8 == 0xbf && field(half, 0, 4))
		*it_state = field(half, 0, 8);
	else
		*it_state = *it_state & 7 ? (*it_state & 0xe0) | (*it_state << 1 & 0x1f) : 0;
	return instruction;
}
