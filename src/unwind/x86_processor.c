#include "base/text.h"
#include "object/go_table.h"
#include "unwind/processor.h"
#include "unwind/x86_flow.h"
#include "unwind/x86_frameless.h"
#include "unwind/x86_prologue.h"

/* The loader's and musl's entry code has no tables, and is this short. */
#define ENTRY_CODE_SIZE 64

static struct rule go_rule(const struct go_frame *frame)
{
	/* A function with a frame keeps the caller's frame pointer just under its return address.
	 */
	return (struct rule){ (s32)(frame->sp_delta + 8), -8, frame->sp_delta ? -16 : 0,
			      arch_x86_64.sp, go_rule_kind(frame) };
}

static struct rule compute_rule(struct image *image, u64 offset, u64 address, bool is_exact)
{
	struct rule rule;
	if (rule_from_cfi(&arch_x86_64, image, offset, &rule))
		return rule;
	const struct image_tables *tables = image_tables(image);
	struct go_frame frame;
	if (tables->go && go_table_frame(tables->go, address + !is_exact, &frame) &&
	    text_starts_with(frame.name, "runtime.sigreturn"))
		return go_rule(&frame);
	if (tables->go && go_table_frame(tables->go, address, &frame))
		return go_rule(&frame);
	if (tables->entry && address - tables->entry < ENTRY_CODE_SIZE &&
	    x86_runs_from_entry(image, offset - (address - tables->entry), offset))
		return (struct rule){ .kind = RULE_OUTERMOST };
	rule = x86_infer_rule(image, offset + !is_exact, is_exact);
	if (is_exact && (rule.kind == RULE_NO_TABLES || rule.kind == RULE_NEVER_RETURNS))
		x86_frameless_rule(image, offset, &rule);
	return rule;
}

/* ucontext_t has its registers from this offset, in this order. */
static enum step step_out_of_signal(struct walk *walk)
{
	static const u8 numbers[] = { 8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16 };
	return walk_restore_registers(walk, walk_sp(walk) + 40, numbers, ARRAY_SIZE(numbers));
}

static enum step step_by_own_rule(struct walk *walk, struct image *image, u64 offset,
				  struct rule rule)
{
	if (rule.kind == RULE_SIGRETURN)
		return step_out_of_signal(walk);
	/* The function may have been jumped to from inside another's frame. */
	return x86_step_frameless(walk, rule) ? STEP_TO_CALLER : STEP_NOT_MINE;
}

const struct processor processor_x86_64 = {
	.arch = &arch_x86_64,
	.compute_rule = compute_rule,
	.step = step_by_own_rule,
	.step_frame_pointer = walk_step_frame_pointer,
	.follows_call = x86_follows_call,
	.frame_pointer_distance = x86_frame_pointer_distance,
};
