#include "unwind/arm_code.h"

#define LITERAL_REACH 4096
#define LONGEST_CONDITIONAL_RUN 8
#define MOST_WEIGHED_WORDS 48
#define ENOUGH_EVIDENCE 2
#define AMPLE_EVIDENCE 10
#define THUMB_NOP 0xbf00
#define THUMB_BX_LR 0x4770
#define THUMB_BX_PC 0x4778
#define ARM_MOV_LR_PC 0x01a0e00f

struct arm_code arm_code_around(struct image *image, u32 address)
{
	struct arm_code code = { image, arm_image_file(image) };
	vector_each(segment, &code.file->segments)
		if (segment->type == PT_LOAD && address - segment->address < segment->bytes.size) {
			code.bytes = segment->bytes;
			code.start = segment->address;
		}
	return code;
}

/* These give 0 outside the segment. */
static u16 half_at(const struct arm_code *code, u32 address)
{
	struct cursor cursor = arm_code_cursor(code, address & ~1U);
	return cursor_u16(&cursor);
}

static u32 word_at(const struct arm_code *code, u32 address)
{
	struct cursor cursor = arm_code_cursor(code, address);
	return cursor_u32(&cursor);
}

struct arm_instruction arm_code_decode(const struct arm_code *code, u32 address, u8 *it_state)
{
	struct cursor cursor = arm_code_cursor(code, address & ~1U);
	return arm_decode((struct bytes){ cursor.at, cursor_left(&cursor) }, address, it_state);
}

/* A half that cannot begin a wide instruction always ends one, and those after it come in pairs. */
static bool starts_thumb_instruction(const struct arm_code *code, u32 address)
{
	u32 run = 0;
	while (run < LITERAL_REACH && thumb_is_wide(half_at(code, address - 2 - 2 * run)))
		run++;
	return run % 2 == 0;
}

u32 arm_code_previous(const struct arm_code *code, u32 address)
{
	return address - (address & 1 && starts_thumb_instruction(code, address - 2) ? 2 : 4);
}

static bool is_call_of_length(const struct arm_code *code, u32 end, u32 length)
{
	struct arm_instruction instruction = arm_code_decode(code, end - length, &(u8){ 0 });
	return instruction.operation == ARM_CALL && instruction.length == length;
}

bool arm_code_follows_call(const struct arm_code *code, u32 address)
{
	if (is_call_of_length(code, address, 4))
		return true;
	if (address & 1)
		return is_call_of_length(code, address, 2);
	return address % 4 == 0 && (word_at(code, address - 8) & 0x0fffffff) == ARM_MOV_LR_PC;
}

/* What the ldr, vldr or adr at this address refers to, if that lies ahead; else 0. */
static u32 literal_of(const u8 *at, u32 address)
{
	u32 word = load_u32(at);
	if (!(address & 1)) {
		if ((word & 0x0fff0000) == 0x059f0000)
			return address + 8 + (word & 0xfff);
		return (word & 0x0fbf0e00) == 0x0d9f0a00 ? address + 8 + 4 * (word & 0xff) : 0;
	}
	u32 base = (address + 4) & ~3U;
	if ((word & 0xf800) == 0x4800 || (word & 0xf800) == 0xa000)
		return base + 4 * (word & 0xff);
	if ((word & 0xffff) == 0xf8df)
		return base + (word >> 16 & 0xfff);
	return (word & 0x0e00ffbf) == 0x0a00ed9f ? base + 4 * (word >> 16 & 0xff) : 0;
}

static bool is_literal(const struct arm_code *code, u32 address)
{
	const u32 is_thumb = address & 1, data = address & ~3U, step = is_thumb ? 2 : 4;
	const u32 offset = data - code->start;
	if (offset > code->bytes.size || code->bytes.size - offset < 4)
		return false;
	for (u32 back = step; back <= MIN(offset, LITERAL_REACH); back += step) {
		u32 at = data - back + is_thumb;
		if (literal_of(code->bytes.data + offset - back, at) == data &&
		    (!is_thumb || starts_thumb_instruction(code, at)))
			return true;
	}
	return false;
}

bool arm_code_runs_into_data(const struct arm_code *code, u32 address)
{
	for (unsigned count = 0; count < 3; count++) {
		struct arm_instruction next = arm_code_decode(code, address, &(u8){ 0 });
		if (next.operation == ARM_NOP || (address & 2 && !half_at(code, address)))
			address += next.length;
	}
	return !(address & 2) && is_literal(code, address);
}

/* An unconditional bx, a short b, or a load or a sum into the pc. */
static bool ends_arm_code(u32 word)
{
	return (word & 0xfffffff0) == 0xe12fff10 || word >> 20 == 0xeaf ||
	       word >> 11 == 0xea000 << 1 || (word & 0xffffe010) == 0xe8bd8010 ||
	       word == 0xe8bd8008 || word == 0xe8bd8800 || word == 0xe49df004 ||
	       word >> 12 == 0xe5bcf || (word & 0xfff0f070) == 0xe080f000 ||
	       (word & 0xfff0fff0) == 0xe790f100;
}

/* pop or bx. */
static bool is_thumb_return(u16 half)
{
	return half >> 8 == 0xbd || (half & 0xff87) == 0x4700;
}

/* As ARM it would load or store sp by an index. */
static bool is_pair_of_thumb_branches(u32 word)
{
	return (word & 0xfe00f000) == 0xe600d000;
}

/* A return, a jump, or the padding after a function. */
static bool ends_thumb_code(u32 word)
{
	return is_thumb_return(word) || is_thumb_return(word >> 16) || word >> 16 == THUMB_NOP ||
	       is_pair_of_thumb_branches(word) || (word & 0x8000ffff) == 0x8000e8bd;
}

static bool is_common_in_thumb(u16 half)
{
	u8 top = half >> 8;
	return top == 0x46 || top == 0x44 || top == 0x68 || top == 0x60 || top == 0xbf ||
	       top == 0xb0 || top == 0xf8 || top == 0xf7 || top == 0xe9 || top == 0xd0 ||
	       top == 0xd1 || half == 0xe8bd;
}

/*
 * Above 0 for ARM, below for Thumb. Nearly every ARM instruction has the condition "always" in its
 * top four bits. In Thumb such a half is a jump, or opens one of the rarer wide instructions.
 */
static int weigh_word(u32 word)
{
	u32 top = word >> 24;
	if (is_pair_of_thumb_branches(word))
		return -5;
	if ((word & 0x0ffffff0) == 0x012fff10 || word >> 12 == 0xe5bcf)
		return 8;
	if ((u16)word == THUMB_BX_PC || (u16)word == THUMB_BX_LR)
		return top == 0xe3 ? 0 : -8;
	if (ends_arm_code(word) && top != 0xea)
		return 5;
	if (ends_arm_code(word) || ((word & 0x0eff0000) == 0x0aff0000 && top < 0xf0))
		return 3;
	if (top >= 0xe0 && top <= 0xe5 && !is_common_in_thumb(word))
		return top == 0xe0 || top == 0xe4 ? 2 : 4;
	if (top >= 0xe0 && top <= 0xe5)
		return 1;
	if (is_common_in_thumb(word >> 16) && top != 0xe9 && top != 0xe8)
		return -3;
	if (top >= 0xe6 && top <= 0xf4)
		return is_common_in_thumb(word) || (word >> 12 & 15) == 15 ? -1 : 0;
	if ((word & 0x0efff000) == 0x0a000000)
		return 2;
	/* ARM's "equal" and "not equal", or a small number among the literals. */
	if ((top < 0x16 && !thumb_is_wide(word)) || word >= -0x20000U)
		return is_common_in_thumb(word) ? -1 : 0;
	return is_common_in_thumb(word) || ends_thumb_code(word) ? -3 : -1;
}

bool arm_code_may_start_function(const struct arm_code *code, u32 address)
{
	if (is_literal(code, address))
		return false;
	if (!(address & 1) || starts_thumb_instruction(code, address))
		return true;
	return !(address & 2) &&
	       (ends_arm_code(word_at(code, address - 5)) || is_literal(code, address - 4));
}

bool arm_code_find_mode(const struct arm_code *code, u32 *address)
{
	u32 function = *address & 2 ? 1 : arm_image_function_start(code->image, *address);
	if (function) {
		*address |= function & 1;
		return true;
	}
	if ((u16)word_at(code, *address - 4) == THUMB_BX_PC)
		return true;
	/* The next function may be in the other set, so only this stretch of code is weighed. */
	int weight = 0;
	for (u32 count = 0; count < MOST_WEIGHED_WORDS && abs(weight) < AMPLE_EVIDENCE; count++) {
		u32 word = word_at(code, *address + 4 * count);
		weight += weigh_word(word);
		if (ends_arm_code(word) || (ends_thumb_code(word) && weigh_word(word) < 0))
			break;
	}
	for (u32 count = 1; count < MOST_WEIGHED_WORDS && abs(weight) < AMPLE_EVIDENCE / 2;
	     count++) {
		u32 word = word_at(code, *address - 4 * count);
		if (ends_arm_code(word) || (ends_thumb_code(word) && weigh_word(word) < 0))
			break;
		weight += weigh_word(word);
	}
	*address |= weight < 0;
	return abs(weight) >= ENOUGH_EVIDENCE;
}

bool arm_code_enter(const struct arm_code *code, u32 address, u8 *it_state)
{
	u32 at = address;
	for (unsigned count = 0; count < LONGEST_CONDITIONAL_RUN; count++)
		at = arm_code_previous(code, at);
	*it_state = 0;
	bool is_halfway = false;
	while (at < address) {
		struct arm_instruction instruction = arm_code_decode(code, at, it_state);
		at += instruction.length;
		if (arm_writes(&instruction, ARM_PC) || instruction.sets_flags)
			is_halfway = false;
		else if (instruction.condition < ARM_ALWAYS && instruction.base == ARM_SP &&
			 (instruction.operation == ARM_LOAD || instruction.operation == ARM_ADD) &&
			 arm_writes(&instruction, ARM_SP))
			is_halfway = true;
	}
	return !is_halfway;
}
