/*
 * Each path from an address is followed until one returns, keeping track of where sp, the frame
 * pointer and the link register came from. A call that never returns lets a path fall into the next
 * function, which gives itself away: it returns through the link register that the call spoilt.
 */
#include "unwind/arm64_flow.h"

#include "unwind/arm64_values.h"

#define MOST_INSTRUCTIONS 4000
#define MOST_EPILOGUE_INSTRUCTIONS 40
#define MOST_BRANCHES 128

struct path {
	u64 offset;
	struct arm64_values values;
};

struct search {
	struct image *image;
	bool is_for_epilogue;
	unsigned budget;
	size_t count; /* paths are never removed, so that no branch is taken twice */
	struct path paths[MOST_BRANCHES];
};

static void add_path(struct search *search, const struct path *path, u64 target)
{
	for (size_t i = 0; i < search->count; i++)
		if (search->paths[i].offset == target)
			return;
	if (search->count < MOST_BRANCHES)
		search->paths[search->count++] = (struct path){ target, path->values };
}

static bool starts_function(struct image *image, u64 offset)
{
	struct frame_entry entry;
	struct cfi_row row;
	u64 address;
	/* A function's cold part has an entry too, which starts with the frame in place. */
	return rule_find_row(&arch_arm64, image, offset, &entry, &row) &&
	       image_address_at(image, offset, &address) && address == entry.start &&
	       row.registers[ARM64_LR].how == CFI_SAME && row.cfa_offset == 0;
}

/* A switch also jumps through a register, but not x16 or x17, nor with the frame taken down. */
static bool is_tail_call(const struct search *search, const struct path *path,
			 struct arm64_instruction jump)
{
	if (jump.base == ARM64_NONE)
		return starts_function(search->image, path->offset + jump.immediate);
	struct arm64_value link = path->values.registers[ARM64_LR];
	struct arm64_value sp = path->values.registers[ARM64_SP];
	if (link.origin == VALUE_AT_SP || link.origin == VALUE_AT_FP)
		return sp.offset > link.offset;
	return (jump.base == 16 || jump.base == 17) && !search->is_for_epilogue;
}

/* True if the path leaves the function, with the caller's address in the link register. */
static bool follow(struct search *search, struct path *path)
{
	for (; search->budget; path->offset += 4) {
		search->budget--;
		struct arm64_instruction at = arm64_instruction_at(search->image, path->offset);
		bool is_jump = at.operation == ARM64_JUMP;
		if (at.operation == ARM64_RETURN)
			return at.base == ARM64_LR;
		if (is_jump && is_tail_call(search, path, at))
			return true;
		if (at.operation == ARM64_BRANCH || (is_jump && at.base == ARM64_NONE))
			add_path(search, path, path->offset + at.immediate);
		bool may_not_return =
			at.operation == ARM64_CALL || at.operation == ARM64_SYSTEM_CALL;
		if (is_jump || at.operation == ARM64_TRAP ||
		    (may_not_return && search->is_for_epilogue))
			break;
		arm64_values_apply(&path->values, at);
	}
	return false;
}

/* The offset from the CFA of the slot that a register was loaded from, or 0. */
static s32 slot_of(struct arm64_value value, struct arm64_value cfa)
{
	bool is_in_frame = cfa.origin == VALUE_SP ?
				   value.origin == VALUE_AT_SP && value.offset >= 0 :
				   value.origin == VALUE_AT_FP;
	return is_in_frame && value.offset < cfa.offset ? value.offset - cfa.offset : 0;
}

static bool rule_at_return(const struct arm64_values *values, struct rule *rule)
{
	const struct arm64_value sp = values->registers[ARM64_SP];
	const struct arm64_value fp = values->registers[ARM64_FP];
	const struct arm64_value link = values->registers[ARM64_LR];
	*rule = (struct rule){ sp.offset,
			       slot_of(link, sp),
			       slot_of(fp, sp),
			       sp.origin == VALUE_SP ? ARM64_SP : ARM64_FP,
			       link.origin == VALUE_LINK ? RULE_IN_LINK : RULE_OFFSETS,
			       true };
	return (sp.origin == VALUE_SP || sp.origin == VALUE_FP) && sp.offset >= 0 &&
	       (rule->return_offset || link.origin == VALUE_LINK) &&
	       (rule->fp_offset || (fp.origin == VALUE_FP && !fp.offset));
}

static struct rule search_from(struct image *image, u64 offset, bool is_exact, bool is_for_epilogue)
{
	/* Not zeroed as a whole: it is large. */
	struct search search;
	search.image = image;
	search.is_for_epilogue = is_for_epilogue;
	search.budget = is_for_epilogue ? MOST_EPILOGUE_INSTRUCTIONS : MOST_INSTRUCTIONS;
	search.count = 1;
	search.paths[0] = (struct path){ offset, arm64_values_at_start(is_exact) };
	bool keeps_link = false;
	for (size_t i = 0; i < search.count; i++) {
		struct path path = search.paths[i];
		struct rule rule;
		if (!follow(&search, &path))
			continue;
		if (rule_at_return(&path.values, &rule))
			return rule;
		keeps_link |= path.values.registers[ARM64_LR].origin == VALUE_LINK;
	}
	if (keeps_link && !is_for_epilogue)
		return (struct rule){ .kind = RULE_OWN, true, .variant = ARM64_RULE_LINK_ALONE };
	return (struct rule){ .kind = RULE_NO_TABLES };
}

struct rule arm64_flow_rule(struct image *image, u64 offset, bool is_exact)
{
	return search_from(image, offset, is_exact, false);
}

struct rule arm64_epilogue_rule(struct image *image, u64 offset)
{
	return search_from(image, offset, true, true);
}
