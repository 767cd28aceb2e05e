#include "unwind/processor.h"

static struct rule compute_rule(struct image *image, u64 offset, u64 address, bool is_exact)
{
	struct rule rule = { .kind = RULE_NO_TABLES };
	rule_from_cfi(&arch_arm64, image, offset, &rule);
	return rule;
}

/* bl, or blr with or without authentication. */
static bool follows_call(struct image *image, u64 offset)
{
	struct bytes code = image_bytes_at(image, offset - 4);
	if (offset % 4 || code.size < 4)
		return false;
	u32 word = load_u32(code.data);
	return word >> 26 == 0x25 || (word & 0xfefff000) == 0xd63f0000;
}

const struct processor processor_arm64 = {
	.arch = &arch_arm64,
	.compute_rule = compute_rule,
	.step_frame_pointer = walk_step_frame_pointer,
	.follows_call = follows_call,
};
