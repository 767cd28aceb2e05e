/* How to step out of the function at one address, reduced so that the usual case is three loads. */
#pragma once

#include "base/hash.h"
#include "object/go_table.h"
#include "unwind/cfi.h"

enum rule_kind {
	RULE_OFFSETS, /* the offsets below say it all */
	RULE_IN_LINK, /* the same, but the return address is still in the link register */
	RULE_FULL_ROW, /* expressions, a signal frame, or a return address in another register */
	RULE_OWN, /* only the processor's `step` knows what the other members mean */
	RULE_OUTERMOST,
	RULE_SIGRETURN, /* a signal trampoline without tables: the kernel's frame is at sp */
	RULE_NEVER_RETURNS, /* without tables, and so without a frame size */
	RULE_OTHER_STACK, /* Go: the caller's frame is on another stack */
	RULE_NO_TABLES,
	RULE_NO_FILE,
};

struct rule {
	s32 cfa_offset;
	s32 return_offset; /* from the CFA */
	s32 fp_offset; /* from the CFA; 0 if the frame pointer still has the caller's value */
	u8 cfa_register;
	u8 kind; /* enum rule_kind */
	bool is_inferred : 1; /* from the instructions, so the return address needs checking */
	bool has_record : 1; /* the frame pointer holds the address of its own saved value */
	u8 variant; /* the processor's own */
};

DEFINE_HASH_MAP(rule_map, u64, struct rule, hash_u64, equal_u64);

/* One worker's. A zeroed cache is empty. */
struct rule_cache {
	struct rule_map rules;
};

/* `offset` is that of the pc, less one if it is a return address, which `is_exact` denies. */
struct rule rule_compute(const struct arch *arch, struct image *image, u64 offset, bool is_exact);
/* False, with `rule` as it was, if neither .eh_frame nor .debug_frame covers the offset. */
bool rule_from_cfi(const struct arch *arch, struct image *image, u64 offset, struct rule *rule);
struct rule rule_from_row(const struct arch *arch, const struct frame_entry *entry,
			  const struct cfi_row *row);
/* RULE_OFFSETS, unless the size of this Go function's frame does not lead to its caller. */
enum rule_kind go_rule_kind(const struct go_frame *frame);
/* The unreduced row. False if the image has none for this offset. */
bool rule_find_row(const struct arch *arch, struct image *image, u64 offset,
		   struct frame_entry *entry, struct cfi_row *row);

#define RULE_OFFSET_BITS 39
#define MOST_CACHED_RULES (1U << 20)

static inline struct rule rule_find(struct rule_cache *cache, const struct arch *arch,
				    struct image *image, u64 offset, bool is_exact)
{
	if (UNLIKELY(offset >> RULE_OFFSET_BITS))
		return (struct rule){ .kind = RULE_NO_TABLES };
	if (UNLIKELY(cache->rules.count == MOST_CACHED_RULES))
		rule_map_clear(&cache->rules);
	bool added;
	u64 key = ((u64)image->id << RULE_OFFSET_BITS | offset) << 1 | is_exact;
	struct rule *rule = rule_map_insert(&cache->rules, key, &added);
	if (UNLIKELY(added))
		*rule = rule_compute(arch, image, offset, is_exact);
	return *rule;
}
