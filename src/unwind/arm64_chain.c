#include "unwind/arm64_chain.h"

#include "event/decode.h"
#include "unwind/arm64_flow.h"
#include "unwind/arm64_prologue.h"

/* Bit 55 tells the two halves of the address space apart, and is never part of a signature. */
#define KERNEL_HALF (UINT64_C(1) << 55)

static bool caller_is_in_link(struct rule_cache *rules, struct image *image, u64 offset)
{
	struct rule rule = rule_find(rules, &arch_arm64, image, offset, true);
	if (rule.kind == RULE_OFFSETS)
		return !rule.has_record && arm64_is_about_to_link(image, offset);
	if (rule.kind == RULE_OWN)
		return rule.variant == ARM64_RULE_LINK_ALONE;
	return rule.kind == RULE_IN_LINK && !(rule.fp_offset && rule.has_record);
}

u64 arm64_missing_user_caller(const struct walk *walk, u64 pc)
{
	const struct mapping *mapping = space_find(walk->space, pc);
	u64 link = walk_link(walk) & walk->code_mask;
	bool is_missing = mapping_is_native(mapping) && space_find(walk->space, link - 1) &&
			  caller_is_in_link(walk->rules, mapping->image, pc - mapping->bias);
	return is_missing ? link : 0;
}

static const char *function_at(const struct address_space *kernel, u64 address)
{
	const struct mapping *mapping = space_find(kernel, address);
	return mapping ? image_symbol_at(mapping->image, address - mapping->bias) : NULL;
}

/*
 * The kernel's code cannot be read. But once a function has linked its record, the link register
 * holds either the address that the record has too, or one in the function itself.
 */
u64 arm64_missing_kernel_caller(const struct unwind_input *input, u64 pc, u64 next)
{
	u64 link = decode_interrupted_register(input->attr, input->raw,
					       arch_arm64.perf_numbers[arch_arm64.link]);
	if (!(link & KERNEL_HALF) || link % 4)
		return 0;
	/* A signature replaces high bits that all of the kernel's code shares. */
	u64 low_bits = (UINT64_C(1) << 39) - 1;
	if (!((link ^ next) & low_bits))
		return 0;
	if (!function_at(input->kernel, link))
		link = (pc & ~low_bits) | (link & low_bits);
	const char *caller = function_at(input->kernel, link - 1);
	const char *leaf = function_at(input->kernel, pc);
	/* The address of a function is data, kept in a register that the frame has freed. */
	bool is_missing = caller && leaf && strcmp(caller, leaf) != 0 &&
			  function_at(input->kernel, link) == caller;
	return is_missing ? link : 0;
}
