/* The steps on arm64 that depend on more than the address. */
#include "unwind/arm64_flow.h"
#include "unwind/arm64_prologue.h"
#include "unwind/arm64_rule.h"
#include "unwind/arm64_values.h"
#include "unwind/processor.h"

/* From the kernel's rt_sigframe to x0, which x1 to x30, sp and pc follow. */
#define SIGNAL_REGISTERS 312
/* How far a handler's frame record may be from the top of its frame. */
#define FARTHEST_SIGNAL_FRAME (4 * KIB)

static bool follows_call(struct image *image, u64 offset)
{
	return arm64_instruction_at(image, offset - 4).operation == ARM64_CALL;
}

static bool holds_same_words(struct walk *walk, u64 first, u64 second)
{
	u64 words[4];
	return walk_read(walk, first, &words[0]) && walk_read(walk, first + 8, &words[1]) &&
	       walk_read(walk, second, &words[2]) && walk_read(walk, second + 8, &words[3]) &&
	       words[0] == words[2] && words[1] == words[3];
}

/* The kernel also points x29 at a copy of the interrupted x29 and x30, which proves the frame. */
static enum step find_signal_frame(struct walk *walk)
{
	u64 reach = walk_doubts_sp(walk) ? FARTHEST_SIGNAL_FRAME : 0;
	for (u64 distance = 0; distance <= reach; distance += 16) {
		u64 saved = walk_sp(walk) + distance + SIGNAL_REGISTERS;
		if (holds_same_words(walk, saved + UINT64_C(8) * ARM64_FP, walk_fp(walk)))
			return walk_restore_registers(walk, saved, NULL, arch_arm64.register_count);
	}
	return STEP_FAILED;
}

static enum step step_by_link_alone(struct walk *walk)
{
	if (!walk_link(walk))
		return STEP_FAILED;
	walk_return(walk, walk_link(walk), walk_sp(walk), walk_fp(walk));
	walk_doubt_sp(walk);
	return STEP_TO_CALLER;
}

/* The handler pushed the link register, and put the interrupted pc in its place. */
static enum step step_out_of_injected_call(struct walk *walk, struct rule rule)
{
	u64 cfa = walk_sp(walk) + (u64)rule.cfa_offset;
	u64 pc = walk_link(walk);
	u64 link;
	if ((rule.cfa_offset && !walk_read(walk, walk_sp(walk), &pc)) || !pc ||
	    !walk_read(walk, cfa, &link))
		return STEP_FAILED;
	walk_return(walk, pc, cfa + 16, 0);
	walk->registers.values[ARM64_LR] = link;
	walk->registers.known |= UINT64_C(1) << ARM64_LR;
	walk->pc_is_exact = true;
	return STEP_TO_CALLER;
}

static enum step step(struct walk *walk, struct image *image, u64 offset, struct rule rule)
{
	if (rule.kind == RULE_SIGRETURN && walk_doubts_sp(walk))
		return find_signal_frame(walk);
	if (rule.kind == RULE_SIGRETURN)
		return walk_restore_registers(walk, walk_sp(walk) + SIGNAL_REGISTERS, NULL,
					      arch_arm64.register_count);
	if (rule.variant == ARM64_RULE_LINK_ALONE)
		return step_by_link_alone(walk);
	return walk_doubts_sp(walk) ? STEP_FAILED : step_out_of_injected_call(walk, rule);
}

/*
 * Whether the link register holds the caller's address. In a function that has made a call, it
 * holds an address in that same function, or is used for something else.
 */
static bool link_is_to_caller(const struct walk *walk)
{
	u64 link = walk_link(walk) & walk->code_mask;
	const struct mapping *home = space_find(walk->space, walk_pc(walk));
	const struct mapping *mapping = space_find(walk->space, link - 1);
	if (!home || !mapping || !image_tables(mapping->image))
		return mapping && mapping != home;
	u64 call = link - 4 - mapping->bias;
	struct arm64_instruction instruction = arm64_instruction_at(mapping->image, call);
	if (instruction.operation != ARM64_CALL || mapping != home)
		return instruction.operation == ARM64_CALL;
	u64 offset = walk_pc(walk) - home->bias;
	u64 store = arm64_find_link_store(home->image, offset);
	u64 callee = call + instruction.immediate;
	return store != arm64_find_link_store(home->image, call) ||
	       (instruction.base == ARM64_NONE && store < callee && callee <= offset);
}

static enum step step_frame_pointer(struct walk *walk)
{
	const struct mapping *mapping = space_find(walk->space, walk_pc(walk));
	/* The vDSO of another machine's kernel may not be at hand. */
	if (!walk->pc_is_exact && mapping && mapping->image->kind == IMAGE_VDSO &&
	    find_signal_frame(walk) == STEP_TO_CALLER)
		return STEP_TO_CALLER;
	u64 recorded;
	bool is_recorded = walk_read(walk, walk_fp(walk) + 8, &recorded) &&
			   !((recorded ^ walk_link(walk)) & walk->code_mask);
	if (walk_link(walk) && !is_recorded && link_is_to_caller(walk))
		return step_by_link_alone(walk);
	return walk_step_frame_pointer(walk);
}

const struct processor processor_arm64 = {
	.arch = &arch_arm64,
	.compute_rule = arm64_compute_rule,
	.step = step,
	.step_frame_pointer = step_frame_pointer,
	.follows_call = follows_call,
};
