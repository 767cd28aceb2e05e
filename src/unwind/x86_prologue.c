#include "unwind/x86_prologue.h"

#include "arch/x86_decode.h"

#define MOST_CODE (64 * KIB)

static bool is_on_stack_pointer(const struct x86_instruction *instruction)
{
	return instruction->is_wide && instruction->mode == 3 && instruction->base == X86_RSP;
}

static bool sets_frame_pointer(const struct x86_instruction *instruction)
{
	if (instruction->opcode == 0x8b)
		return is_on_stack_pointer(instruction) && instruction->reg == X86_RBP;
	return instruction->opcode == 0x89 && instruction->is_wide && instruction->mode == 3 &&
	       instruction->reg == X86_RSP && instruction->base == X86_RBP;
}

static bool has_immediate_on_stack_pointer(const struct x86_instruction *instruction)
{
	return (instruction->opcode == 0x81 || instruction->opcode == 0x83) &&
	       is_on_stack_pointer(instruction);
}

/* alloca subtracts a register or moves one in, and a realigned frame masks the pointer. */
static bool varies_frame(const struct x86_instruction *instruction)
{
	if (has_immediate_on_stack_pointer(instruction))
		return instruction->reg == 4;
	return (instruction->opcode == 0x29 || instruction->opcode == 0x89) &&
	       is_on_stack_pointer(instruction);
}

static s64 growth_of(const struct x86_instruction *instruction)
{
	if (instruction->opcode >= 0x50 && instruction->opcode <= 0x57)
		return 8;
	if (!has_immediate_on_stack_pointer(instruction))
		return 0;
	return instruction->reg == 5 ? instruction->immediate :
	       instruction->reg == 0 ? -instruction->immediate :
				       0;
}

static bool leaves_prologue(const struct x86_instruction *instruction)
{
	u16 opcode = instruction->opcode;
	return opcode == 0xe8 || opcode == 0xe9 || opcode == 0xeb || opcode == 0xc3 ||
	       opcode == 0xff || (opcode >= 0x70 && opcode <= 0x7f) ||
	       (opcode >= 0x0f80 && opcode <= 0x0f8f);
}

bool x86_frame_pointer_distance(struct image *image, u64 offset, u64 *distance)
{
	struct frame_entry entry;
	struct cfi_row row;
	u64 address;
	if (!rule_find_row(&arch_x86_64, image, offset, &entry, &row) ||
	    !image_address_at(image, offset, &address) || address - entry.start > MOST_CODE)
		return false;
	enum { BEFORE, IN_PROLOGUE, IN_BODY } place = BEFORE;
	s64 size = 0;
	struct x86_instruction instruction;
	for (u64 at = offset - (address - entry.start); at < offset; at += instruction.length) {
		if (!x86_decode(image_bytes_at(image, at), &instruction) ||
		    varies_frame(&instruction))
			return false;
		if (place == BEFORE && sets_frame_pointer(&instruction))
			place = IN_PROLOGUE;
		else if (place == IN_PROLOGUE && leaves_prologue(&instruction))
			place = IN_BODY;
		else if (place == IN_PROLOGUE)
			size += growth_of(&instruction);
	}
	*distance = size;
	return place != BEFORE && size >= 0;
}
