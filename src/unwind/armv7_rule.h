/* What was found out about a 32-bit ARM frame, packed into a cached rule. */
#pragma once

#include "unwind/rule.h"

/*
 * A RULE_OWN has the caller's sp at cfa_register + cfa_offset, and the return address at
 * return_offset from there. Its fp_offset packs the places of the registers below, which are those
 * that compilers keep a frame's address in. A `variant` is a way out, with the flags on top.
 */
static const u8 armv7_kept_registers[] = { 4, 5, 6, 7, 11 };

#define ARMV7_PLACE_BITS 6
/* Below this a place is a register's number. From it up, it counts words down from the sp. */
#define ARMV7_PLACE_UNKNOWN 15

enum armv7_variant {
	ARMV7_NO_WAY_OUT,
	ARMV7_RETURN_IN_SLOT,
	ARMV7_RETURN_IN_REGISTER, /* return_offset is its number */
	ARMV7_WAY_OUT = 3,
	ARMV7_IS_THUMB = 4,
	ARMV7_SP_IS_SAVED = 8, /* in the word under the return address */
	ARMV7_IS_INJECTED = 16, /* Go's signal handler made this call, and pushed lr first */
};

struct rule armv7_compute_rule(struct image *image, u64 offset, u64 address, bool is_exact);

/*
 * A call's last byte is at an odd offset. The bytes before it may read as a call in both
 * instruction sets, and its rule is then for Thumb. The rule for ARM is at this offset.
 */
static inline u64 armv7_offset_for_arm(u64 offset)
{
	return offset & ~UINT64_C(1);
}
