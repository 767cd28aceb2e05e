#include "unwind/processor.h"

static struct rule compute_rule(struct image *image, u64 offset, u64 address, bool is_exact)
{
	struct rule rule = { .kind = RULE_NO_TABLES };
	rule_from_cfi(&arch_armv7, image, offset, &rule);
	return rule;
}

const struct processor processor_armv7 = {
	.arch = &arch_armv7,
	.keeps_all_registers = true,
	.compute_rule = compute_rule,
	.step_frame_pointer = walk_step_frame_pointer,
};
