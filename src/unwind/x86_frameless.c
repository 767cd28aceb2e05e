#include "unwind/x86_frameless.h"

#include "arch/x86_decode.h"
#include "unwind/unwinder.h"
#include "unwind/x86_flow.h"

/* The rule's variant: the return address is at sp + cfa_offset, or in cfa_register. */
enum return_place { RETURN_ON_STACK, RETURN_IN_REGISTER };

static struct rule on_stack(s32 depth)
{
	return (struct rule){ .cfa_offset = depth,
			      .kind = RULE_OWN,
			      .is_inferred = true,
			      .variant = RETURN_ON_STACK };
}

static struct rule in_register(u8 encoded)
{
	static const u8 dwarf_numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5 };
	return (struct rule){ .cfa_register = encoded < 8 ? dwarf_numbers[encoded] : encoded,
			      .kind = RULE_OWN,
			      .is_inferred = true,
			      .variant = RETURN_IN_REGISTER };
}

static bool take(struct bytes *code, struct x86_instruction *instruction)
{
	if (!x86_decode(*code, instruction))
		return false;
	*code = (struct bytes){ code->data + instruction->length,
				code->size - instruction->length };
	return true;
}

bool x86_argument_drop_rule(struct bytes code, struct rule *rule)
{
	struct x86_instruction first;
	if (!take(&code, &first))
		return false;
	struct x86_instruction next = first;
	bool is_at_pop = (first.opcode & ~7) == 0x58;
	if (is_at_pop && !take(&code, &next))
		return false;
	if (x86_written_register(&next) == X86_RSP && !take(&code, &next))
		return false;
	u8 pushed = next.opcode_register;
	if ((next.opcode & ~7) != 0x50 || (is_at_pop && first.opcode_register != pushed) ||
	    !take(&code, &next) || x86_control_of(&next) != X86_RETURN)
		return false;
	*rule = is_at_pop ? on_stack(0) : in_register(pushed);
	return true;
}

bool x86_frameless_rule(struct image *image, u64 offset, struct rule *rule)
{
	s32 depth;
	if (x86_argument_drop_rule(image_bytes_at(image, offset), rule))
		return true;
	if (!x86_is_frameless_from_start(image, offset, &depth))
		return false;
	*rule = on_stack(depth);
	return true;
}

bool x86_is_return_address(const struct walk *walk, u64 pc)
{
	const struct mapping *mapping = space_find(walk->space, pc - 1);
	if (!mapping_is_native(mapping) || !image_tables(mapping->image))
		return mapping;
	return x86_follows_call(mapping->image, pc - mapping->bias);
}

bool x86_step_frameless(struct walk *walk, struct rule rule)
{
	u64 sp = walk_sp(walk);
	u64 pc = 0;
	if (rule.variant == RETURN_ON_STACK) {
		walk_read(walk, sp + rule.cfa_offset, &pc);
		sp += rule.cfa_offset + 8;
	} else if (walk->registers.known >> rule.cfa_register & 1) {
		pc = walk->registers.values[rule.cfa_register];
	}
	if (!x86_is_return_address(walk, pc))
		return false;
	walk_return(walk, pc, sp, walk_fp(walk));
	return true;
}
