/* What a walk must know of one processor's code, beyond the descriptor in arch/. */
#pragma once

#include "unwind/rule.h"

/* Offsets are in the image's file. None of this is called for a frame with RULE_OFFSETS. */
struct processor {
	const struct arch *arch;
	/* Rules often need more than pc, sp and fp, so no step by tables may forget the others. */
	bool keeps_all_registers;
	/* As rule_compute(), for an ELF file of this processor that has `offset` at `address`. */
	struct rule (*compute_rule)(struct image *image, u64 offset, u64 address, bool is_exact);
	/* Steps by a RULE_SIGRETURN or a RULE_OWN. An inferred one that does not fit is
	 * STEP_NOT_MINE. */
	enum step (*step)(struct walk *walk, struct image *image, u64 offset, struct rule rule);
	/* For code of which nothing else is known. The new pc is checked with `follows_call`. */
	enum step (*step_frame_pointer)(struct walk *walk);
	/* Whether the instruction that ends at `offset` can be a call. */
	bool (*follows_call)(struct image *image, u64 offset);
	/* May be NULL. From sp up to fp at `offset`; false if that is not a constant. */
	bool (*frame_pointer_distance)(struct image *image, u64 offset, u64 *distance);
};

extern const struct processor processor_x86_64, processor_arm64, processor_armv7;

static inline const struct processor *processor_of(const struct arch *arch)
{
	if (arch == &arch_x86_64)
		return &processor_x86_64;
	return arch == &arch_arm64 ? &processor_arm64 : &processor_armv7;
}

/* Takes the interrupted registers from consecutive words: those in `numbers`, or else from 0 up. */
enum step walk_restore_registers(struct walk *walk, u64 first, const u8 *numbers, size_t count);
