/* The opcode maps are those of the Intel Software Developer's Manual, volume 2, appendix A. */
#include "arch/x86_decode.h"

#include "base/cursor.h"

/*
 * What follows each opcode: '.' nothing, 'm' ModRM, 'b' 'w' 'z' 'v' an immediate of 1, 2, 2 or 4,
 * and up to 8 bytes, 'B' and 'Z' ModRM and such an immediate, 'a' an address, 'x' invalid or rare.
 */
static const char one_byte_map[] = "mmmmbzxxmmmmbzxx" /* 00 */
				   "mmmmbzxxmmmmbzxx"
				   "mmmmbzxxmmmmbzxx"
				   "mmmmbzxxmmmmbzxx"
				   "xxxxxxxxxxxxxxxx" /* 40 */
				   "................"
				   "xxxmxxxxzZbB...."
				   "bbbbbbbbbbbbbbbb"
				   "BZxBmmmmmmmmmmmm" /* 80 */
				   "..........x....."
				   "aaaa....bz......"
				   "bbbbbbbbvvvvvvvv"
				   "BBw.xxBZx.xx.bxx" /* c0 */
				   "mmmmxxx.mmmmmmmm"
				   "bbbbbbbbzzxb...."
				   "x.xx..mm......mm";

static const char two_byte_map[] = "mmmmx.....x.xm.x" /* 00 */
				   "mmmmmmmmmmmmmmmm"
				   "mmmmxxxxmmmmmmmm"
				   "......x.xxxxxxxx"
				   "mmmmmmmmmmmmmmmm" /* 40 */
				   "mmmmmmmmmmmmmmmm"
				   "mmmmmmmmmmmmmmmm"
				   "BBBBmmm.mmxxmmmm"
				   "zzzzzzzzzzzzzzzz" /* 80 */
				   "mmmmmmmmmmmmmmmm"
				   "...mBmxx...mBmmm"
				   "mmmmmmmmmmBmmmmm"
				   "mmBmBBBm........" /* c0 */
				   "mmmmmmmmmmmmmmmm"
				   "mmmmmmmmmmmmmmmm"
				   "mmmmmmmmmmmmmmmm";

#define REX_B 1
#define REX_X 2
#define REX_R 4
#define REX_W 8
#define LONGEST_INSTRUCTION 15

static bool is_legacy_prefix(u8 byte)
{
	return byte && strchr("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3", byte);
}

static s64 take_signed(struct cursor *cursor, unsigned size)
{
	if (size == 1)
		return (s8)cursor_u8(cursor);
	if (size == 2)
		return (s16)cursor_u16(cursor);
	return size == 4 ? (s32)cursor_u32(cursor) : (s64)cursor_u64(cursor);
}

static void take_modrm(struct cursor *cursor, u8 rex, struct x86_instruction *instruction)
{
	u8 modrm = cursor_u8(cursor);
	u8 base = modrm & 7;
	instruction->mode = modrm >> 6;
	instruction->reg = (modrm >> 3 & 7) | (rex & REX_R ? 8 : 0);
	instruction->is_rip_relative = instruction->mode == 0 && base == 5;
	if (instruction->mode != 3 && base == 4) {
		u8 sib = cursor_u8(cursor);
		base = sib & 7;
		instruction->has_index = (sib >> 3 & 7) != 4 || rex & REX_X;
	}
	instruction->base = base | (rex & REX_B ? 8 : 0);
	if (instruction->mode == 1)
		instruction->displacement = (s32)take_signed(cursor, 1);
	else if (instruction->mode == 2 || (instruction->mode == 0 && base == 5))
		instruction->displacement = (s32)take_signed(cursor, 4);
}

/* `map` is 1 for 0f, 2 for 0f 38 and 3 for 0f 3a. */
static char form_in_map(unsigned map, u8 opcode)
{
	if (map == 1)
		return two_byte_map[opcode];
	return map == 3 ? 'B' : 'm';
}

static char take_opcode(struct cursor *cursor, u8 first, u16 *opcode)
{
	*opcode = X86_OTHER;
	if (first == 0xc5 || first == 0xc4 || first == 0x62) {
		u8 payload = cursor_u8(cursor);
		cursor_take(cursor, first == 0xc5 ? 0 : first == 0xc4 ? 1 : 2);
		char form = form_in_map(first == 0xc5 ? 1 : payload & 7, cursor_u8(cursor));
		return form == 'x' ? 'm' : form;
	}
	if (first != 0x0f) {
		*opcode = first;
		return one_byte_map[first];
	}
	u8 second = cursor_u8(cursor);
	if (second == 0x38 || second == 0x3a)
		return form_in_map(second == 0x38 ? 2 : 3, cursor_u8(cursor));
	*opcode = 0x0f00 | second;
	return two_byte_map[second];
}

bool x86_decode(struct bytes code, struct x86_instruction *instruction)
{
	struct cursor cursor = cursor_over(code.data, MIN(code.size, LONGEST_INSTRUCTION));
	*instruction = (struct x86_instruction){ 0 };
	bool is_16_bit = false;
	u8 byte = cursor_u8(&cursor);
	for (; is_legacy_prefix(byte); byte = cursor_u8(&cursor))
		is_16_bit |= byte == 0x66;
	u8 rex = (byte & 0xf0) == 0x40 ? byte : 0;
	char form = take_opcode(&cursor, rex ? cursor_u8(&cursor) : byte, &instruction->opcode);
	instruction->is_wide = rex & REX_W;
	instruction->opcode_register = (instruction->opcode & 7) | (rex & REX_B ? 8 : 0);
	if (form == 'm' || form == 'B' || form == 'Z')
		take_modrm(&cursor, rex, instruction);
	/* Of their group, only the two spellings of TEST have an immediate. */
	if ((instruction->opcode == 0xf6 || instruction->opcode == 0xf7) &&
	    (instruction->reg & 7) < 2)
		form = instruction->opcode == 0xf6 ? 'B' : 'Z';
	if (form == 'b' || form == 'B' || form == 'w')
		instruction->immediate = take_signed(&cursor, form == 'w' ? 2 : 1);
	else if (form == 'a' || (form == 'v' && instruction->is_wide))
		instruction->immediate = take_signed(&cursor, 8);
	else if (form == 'z' || form == 'Z' || form == 'v')
		instruction->immediate =
			take_signed(&cursor, is_16_bit && !instruction->is_wide ? 2 : 4);
	if (form == 'x' || cursor.failed)
		return false;
	instruction->length = cursor.at - code.data;
	return true;
}

/* For opcode 0xff, whose ModRM chooses the operation. */
static int operation_of(const struct x86_instruction *instruction)
{
	return instruction->opcode == 0xff ? instruction->reg & 7 : -1;
}

enum x86_control x86_control_of(const struct x86_instruction *instruction)
{
	u16 opcode = instruction->opcode;
	if (opcode == 0xe8 || operation_of(instruction) == 2)
		return X86_CALL;
	if (opcode == 0xe9 || opcode == 0xeb)
		return X86_JUMP;
	if (operation_of(instruction) == 4)
		return X86_INDIRECT_JUMP;
	if ((opcode & ~15) == 0x70 || (opcode & ~15) == 0x0f80 || (opcode & ~3) == 0xe0)
		return X86_BRANCH;
	if (opcode == 0xc3)
		return X86_RETURN;
	return opcode == 0xf4 || opcode == 0xcc || opcode == 0x0f0b ? X86_TRAP : X86_ONWARD;
}

bool x86_is_push(const struct x86_instruction *instruction)
{
	u16 opcode = instruction->opcode;
	return (opcode & ~7) == 0x50 || opcode == 0x68 || opcode == 0x6a || opcode == 0x9c ||
	       operation_of(instruction) == 6;
}

bool x86_is_pop(const struct x86_instruction *instruction)
{
	u16 opcode = instruction->opcode;
	return (opcode & ~7) == 0x58 || opcode == 0x8f || opcode == 0x9d;
}

int x86_written_register(const struct x86_instruction *instruction)
{
	u16 opcode = instruction->opcode;
	bool has_immediate = (opcode == 0x81 || opcode == 0x83) && instruction->reg != 7;
	if (!instruction->is_wide)
		return -1;
	if (opcode == 0x8b || opcode == 0x8d || (opcode < 0x38 && opcode % 8 == 3))
		return instruction->reg;
	if (has_immediate || opcode == 0x89 || (opcode < 0x38 && opcode % 8 == 1))
		return instruction->mode == 3 ? instruction->base : -1;
	return -1;
}

bool x86_ends_in_call(struct bytes code)
{
	for (size_t length = 2; length <= MIN(code.size, X86_LONGEST_CALL); length++) {
		struct x86_instruction call;
		if (x86_decode((struct bytes){ code.data + code.size - length, length }, &call) &&
		    call.length == length && x86_control_of(&call) == X86_CALL)
			return true;
	}
	return false;
}
