#include "unwind/arm_exidx.h"

#include "base/search.h"

#define ENTRY_SIZE 8
#define CANT_UNWIND 1
#define IS_COMPACT 0x80000000
#define FINISH 0xb0

/* Each word holds its opcodes from the top byte down. */
struct opcodes {
	const u8 *words;
	u32 next, end;
};

static u8 take_opcode(struct opcodes *opcodes)
{
	return opcodes->next < opcodes->end ? opcodes->words[opcodes->next++ ^ 3] : FINISH;
}

/* A signed distance of 31 bits from the word's own address. */
static u32 target_of(u32 word, u32 address)
{
	return address + (word & ~IS_COMPACT) + (word << 1 & IS_COMPACT);
}

static bool read_opcodes(struct bytes entry, struct opcodes *opcodes)
{
	struct cursor cursor = cursor_at(entry, 0);
	u32 word = cursor_u32(&cursor);
	u32 model = word >> 24 & 0x7f;
	if (!(word & IS_COMPACT)) {
		/* The personality routines of gcc and clang all have a count, then opcodes. */
		*opcodes = (struct opcodes){ cursor.at, 1, 4 };
		opcodes->end += 4 * (cursor_u32(&cursor) >> 24);
	} else if (model == 0) {
		*opcodes = (struct opcodes){ entry.data, 1, 4 };
	} else if (model <= 2) {
		*opcodes = (struct opcodes){ entry.data, 2, 4 + 4 * (word >> 16 & 0xff) };
	} else {
		return false;
	}
	return cursor_take(&cursor, opcodes->end - 4) && !cursor.failed;
}

/* An entry reaches to the next: linkers merge equal ones, and fill gaps with CANT_UNWIND. */
static bool find_opcodes(const struct elf_file *file, u32 address, struct opcodes *opcodes)
{
	const struct elf_segment *table = NULL;
	vector_each(segment, &file->segments)
		if (segment->type == PT_ARM_EXIDX)
			table = segment;
	if (!table)
		return false;
	size_t after = count_leading(i, table->bytes.size / ENTRY_SIZE,
				     target_of(load_u32(table->bytes.data + i * ENTRY_SIZE),
					       table->address + i * ENTRY_SIZE) <= address);
	if (!after)
		return false;
	size_t offset = after * ENTRY_SIZE - 4;
	u32 word = load_u32(table->bytes.data + offset);
	if (word & IS_COMPACT)
		return read_opcodes(bytes_within(table->bytes, offset, 4), opcodes);
	return word != CANT_UNWIND &&
	       read_opcodes(elf_bytes_from(file, target_of(word, table->address + offset)),
			    opcodes);
}

static bool skip(struct arm_state *state, u32 size)
{
	state->registers[ARM_SP] = arm_value_plus(state->registers[ARM_SP], size);
	return true;
}

static bool pop(struct arm_state *state, u32 list)
{
	const struct arm_value sp = state->registers[ARM_SP];
	skip(state, 4 * __builtin_popcount(list));
	for (u32 rest = list, offset = 0; rest; rest &= rest - 1, offset += 4)
		state->registers[__builtin_ctz(rest)] =
			arm_state_load(state, arm_value_plus(sp, offset));
	return list != 0;
}

static u32 take_uleb(struct opcodes *opcodes)
{
	u32 value = 0;
	for (unsigned shift = 0; shift < 32; shift += 7) {
		u8 byte = take_opcode(opcodes);
		value |= (u32)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			break;
	}
	return value;
}

/* From 0xb1 up: low registers, large frames, and the registers of coprocessors. */
static bool run_rare(u8 opcode, struct opcodes *opcodes, struct arm_state *state)
{
	switch (opcode) {
	case 0xb1:
		opcode = take_opcode(opcodes);
		return opcode < 16 && pop(state, opcode);
	case 0xb2:
		return skip(state, 0x204 + 4 * take_uleb(opcodes));
	case 0xb3: /* saved by fstmfdx, which adds a word */
		return skip(state, 8 * (take_opcode(opcodes) & 15) + 12);
	case 0xc6:
	case 0xc8:
	case 0xc9:
		return skip(state, 8 * (take_opcode(opcodes) & 15) + 8);
	case 0xc7:
		opcode = take_opcode(opcodes);
		return opcode && opcode < 16 && skip(state, 4 * __builtin_popcount(opcode));
	default:
		if (opcode >> 3 == 0xb8 >> 3)
			return skip(state, 8 * (opcode & 7) + 12);
		return (opcode >> 3 == 0xc0 >> 3 || opcode >> 3 == 0xd0 >> 3) &&
		       skip(state, 8 * (opcode & 7) + 8);
	}
}

static bool run(u8 opcode, struct opcodes *opcodes, struct arm_state *state)
{
	u32 low = opcode & 15;
	if (opcode < 0x80)
		return skip(state, ((opcode & 0x3f) + 1) * (opcode & 0x40 ? -4U : 4));
	if (opcode < 0x90)
		return pop(state, low << 12 | take_opcode(opcodes) << 4);
	if (opcode < 0xa0) {
		state->registers[ARM_SP] = state->registers[low];
		return low != ARM_SP && low != ARM_PC;
	}
	if (opcode < FINISH)
		return pop(state, (ARM_BIT((low & 7) + 1) - 1) << 4 | (low >> 3) << ARM_LR);
	return run_rare(opcode, opcodes, state);
}

bool arm_exidx_leave(const struct elf_file *file, u32 address, struct arm_state *state)
{
	struct opcodes opcodes;
	if (!find_opcodes(file, address, &opcodes))
		return false;
	arm_state_forget(state, ARM_BIT(ARM_PC));
	for (u8 opcode; (opcode = take_opcode(&opcodes)) != FINISH;)
		if (!run(opcode, &opcodes, state))
			return false;
	/* With an APCS frame the pc is popped too, but that is the function's own. */
	if (state->registers[ARM_LR].kind != VALUE_UNKNOWN)
		state->registers[ARM_PC] = state->registers[ARM_LR];
	return true;
}
