/* The steps on 32-bit ARM: by a rule, out of the kernel's own pages, and by frame pointers. */
#include "base/text.h"
#include "unwind/arm_code.h"
#include "unwind/armv7_rule.h"
#include "unwind/processor.h"

/* The kernel marks a frame for sigreturn so; one for rt_sigreturn has a siginfo first. */
#define PLAIN_SIGNAL_MARK 0x5ac3c35a
#define SIGINFO_SIZE 128
#define CONTEXT_REGISTERS 32 /* from a ucontext to r0 */
/* The kernel's helpers from here on have no frames. The one before them, cmpxchg64, has. */
#define FIRST_FRAMELESS_HELPER 0xffff0fa0

static bool take_register(const struct walk *walk, u32 number, u64 *value)
{
	*value = walk->registers.values[number];
	return number != ARMV7_PLACE_UNKNOWN && walk->registers.known >> number & 1;
}

static bool recover(struct walk *walk, u32 number, u32 place, u32 cfa, u64 *value)
{
	if (place <= ARMV7_PLACE_UNKNOWN)
		return take_register(walk, place, value);
	/* A slot under sp is yet to be pushed, or has been popped. */
	u32 slot = cfa - 4 * (place - ARMV7_PLACE_UNKNOWN);
	return slot < walk_sp(walk) ? take_register(walk, number, value) :
				      walk_read(walk, slot, value);
}

static void set_register(struct walk *walk, u32 number, u64 value, bool is_known)
{
	walk->registers.values[number] = value;
	walk->registers.known &= ~(UINT64_C(1) << number);
	walk->registers.known |= (u64)is_known << number;
}

static enum step step_by_rule(struct walk *walk, struct rule rule)
{
	const u8 way_out = rule.variant & ARMV7_WAY_OUT;
	u64 base, pc;
	if (way_out == ARMV7_NO_WAY_OUT || !take_register(walk, rule.cfa_register, &base))
		return STEP_FAILED;
	const u32 cfa = base + rule.cfa_offset;
	u64 sp = cfa;
	if (way_out == ARMV7_RETURN_IN_SLOT ? !walk_read(walk, cfa + rule.return_offset, &pc) :
					      !take_register(walk, rule.return_offset, &pc))
		return STEP_FAILED;
	if (!pc || (rule.variant & ARMV7_SP_IS_SAVED && !walk_read(walk, cfa - 8, &sp)))
		return STEP_FAILED;
	u64 kept[ARRAY_SIZE(armv7_kept_registers)] = { 0 };
	bool is_known[ARRAY_SIZE(kept)];
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++) {
		u32 place = (u32)rule.fp_offset >> ARMV7_PLACE_BITS * i;
		is_known[i] = recover(walk, armv7_kept_registers[i],
				      place % ARM_BIT(ARMV7_PLACE_BITS), cfa, &kept[i]);
	}
	walk_return(walk, pc, sp, 0);
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		set_register(walk, armv7_kept_registers[i], kept[i], is_known[i]);
	return STEP_TO_CALLER;
}

static enum step resume_interrupted_go(struct walk *walk)
{
	u64 link;
	if (!walk_read(walk, walk_sp(walk), &link))
		return STEP_FAILED;
	set_register(walk, ARM_LR, link, true);
	set_register(walk, ARM_SP, walk_sp(walk) + 4, true);
	walk->pc_is_exact = true;
	return STEP_TO_CALLER;
}

static enum step step_out_of_signal(struct walk *walk)
{
	u64 mark;
	if (!walk_read(walk, walk_sp(walk), &mark))
		return STEP_FAILED;
	u64 context = walk_sp(walk) + (mark == PLAIN_SIGNAL_MARK ? 0 : SIGINFO_SIZE);
	return walk_restore_registers(walk, context + CONTEXT_REGISTERS, NULL, ARM_PC + 1);
}

static enum step step(struct walk *walk, struct image *image, u64 offset, struct rule rule)
{
	if (rule.kind == RULE_SIGRETURN)
		return step_out_of_signal(walk);
	if (!walk->pc_is_exact && rule.variant & ARMV7_IS_THUMB && !(walk->return_address & 1))
		rule = rule_find(walk->rules, walk->arch, image, armv7_offset_for_arm(offset),
				 false);
	if (rule.kind == RULE_OUTERMOST)
		return STEP_OUTERMOST;
	enum step outcome = step_by_rule(walk, rule);
	if (outcome == STEP_TO_CALLER && rule.variant & ARMV7_IS_INJECTED)
		return resume_interrupted_go(walk);
	return outcome;
}

static enum step step_out_of_helper(struct walk *walk)
{
	if (walk_pc(walk) < FIRST_FRAMELESS_HELPER || !walk_link(walk))
		return STEP_FAILED;
	const u64 known = walk->registers.known;
	walk_return(walk, walk_link(walk), walk_sp(walk), walk_fp(walk));
	walk->registers.known = known & ~(u64)ARM_BIT(ARM_LR);
	return STEP_TO_CALLER;
}

static bool follows_call(struct image *image, u64 offset)
{
	u64 address;
	if (!image_address_at(image, offset - 1, &address))
		return false;
	const struct arm_code code = arm_code_around(image, address);
	return arm_code_follows_call(&code, address + 2) ||
	       arm_code_follows_call(&code, address + 1);
}

static bool may_be_return_address(const struct walk *walk, u64 address)
{
	const u64 pc = address & walk->code_mask;
	const struct mapping *mapping = space_find(walk->space, pc - 1);
	return mapping &&
	       (!image_tables(mapping->image) || follows_call(mapping->image, pc - mapping->bias));
}

/* Of the layouts, the right one has a return address where it should. */
static enum step step_by_frame_record(struct walk *walk)
{
	static const struct {
		u8 base;
		s8 saved_base, return_address;
	} layouts[] = {
		{ ARM_FP, -12, -4 }, /* APCS, whose own pc is where gcc has the return address */
		{ ARM_FP, -4, 0 }, /* gcc */
		{ ARM_FP, 0, 4 }, /* clang and V8 */
		{ ARM_THUMB_FP, 0, 4 }, /* clang in Thumb. gcc's r7 is at no fixed place. */
	};
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		u64 base, saved, pc;
		if (!take_register(walk, layouts[i].base, &base) || base < walk_sp(walk) ||
		    base % 4 || !walk_read(walk, base + layouts[i].saved_base, &saved) ||
		    !walk_read(walk, base + layouts[i].return_address, &pc) ||
		    !may_be_return_address(walk, pc))
			continue;
		u64 sp = base + 4;
		if (layouts[i].return_address < 0 &&
		    (!walk_read(walk, base - 8, &sp) || sp - base > 20))
			continue;
		walk_return(walk, pc, layouts[i].return_address > 0 ? sp + 4 : sp, 0);
		set_register(walk, layouts[i].base, saved, true);
		return STEP_TO_CALLER;
	}
	return STEP_FAILED;
}

/*
 * Most compiled code leaves r7 and r11 as some caller had them, so frame pointers would skip frames
 * in it. They are believed only in generated code.
 */
static enum step step_without_file(struct walk *walk)
{
	const struct mapping *mapping = space_find(walk->space, walk_pc(walk) - !walk->pc_is_exact);
	if (!mapping || mapping->image->kind != IMAGE_ANONYMOUS)
		return STEP_FAILED;
	if (text_equal(mapping->image->path, "[sigpage]"))
		return step_out_of_signal(walk);
	if (text_equal(mapping->image->path, "[vectors]"))
		return step_out_of_helper(walk);
	return step_by_frame_record(walk);
}

const struct processor processor_armv7 = {
	.arch = &arch_armv7,
	.keeps_all_registers = true,
	.compute_rule = armv7_compute_rule,
	.step = step,
	.step_frame_pointer = step_without_file,
	.follows_call = follows_call,
};
