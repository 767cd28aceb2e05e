#include "unwind/arm64_prologue.h"

#include "unwind/arm64_values.h"

#define LONGEST_FUNCTION (64 * KIB)
#define LONGEST_PROLOGUE 128

static bool stores_link(struct arm64_instruction instruction)
{
	return instruction.operation == ARM64_STORE && instruction.base == ARM64_SP &&
	       (instruction.first == ARM64_LR || instruction.second == ARM64_LR);
}

u64 arm64_find_link_store(struct image *image, u64 offset)
{
	for (u64 back = 4; back < MIN(offset, LONGEST_FUNCTION); back += 4)
		if (stores_link(arm64_instruction_at(image, offset - back)))
			return offset - back;
	return 0;
}

static u64 start_of_run(struct image *image, u64 offset, u64 lowest)
{
	u64 start = offset;
	while (start > lowest && offset - start < LONGEST_PROLOGUE &&
	       arm64_is_straight(arm64_instruction_at(image, start - 4)))
		start -= 4;
	return start;
}

/* `values` are in terms of the function's entry, where sp was the CFA. */
static struct rule rule_after(const struct arm64_values *values)
{
	const struct arm64_value sp = values->registers[ARM64_SP];
	const struct arm64_value fp = values->registers[ARM64_FP];
	const struct arm64_save link = values->saved_link;
	struct rule rule = { -sp.offset, 0, 0, ARM64_SP, RULE_IN_LINK, true };
	if (link.address.origin == VALUE_SP && link.value.origin == VALUE_LINK) {
		rule.kind = RULE_OFFSETS;
		rule.return_offset = link.address.offset;
	}
	if (values->saved_fp.address.origin == VALUE_SP)
		rule.fp_offset = values->saved_fp.address.offset;
	if (fp.origin == VALUE_SP && rule.fp_offset && fp.offset == rule.fp_offset) {
		rule.cfa_register = ARM64_FP;
		rule.cfa_offset = -fp.offset;
	} else if (sp.origin != VALUE_SP) {
		rule.kind = RULE_NO_TABLES;
	}
	return rule;
}

struct rule arm64_prologue_rule(struct image *image, u64 offset)
{
	u64 store = arm64_find_link_store(image, offset);
	struct arm64_values values = arm64_values_at_start(true);
	struct rule rule = { .kind = RULE_NO_TABLES };
	if (!store)
		return rule;
	u64 end = MIN(offset, store + LONGEST_PROLOGUE);
	for (u64 at = start_of_run(image, store, 0); at < end; at += 4) {
		struct arm64_instruction instruction = arm64_instruction_at(image, at);
		s32 earlier_sp = values.registers[ARM64_SP].offset;
		arm64_values_apply(&values, instruction);
		bool is_past = !arm64_is_straight(instruction) ||
			       values.registers[ARM64_SP].offset > earlier_sp;
		if (at > store && (is_past || rule.cfa_register == ARM64_FP))
			break;
		rule = rule_after(&values);
	}
	if (rule.kind != RULE_OFFSETS || rule.return_offset >= 0)
		rule.kind = RULE_NO_TABLES;
	return rule;
}

bool arm64_entry_rule(struct image *image, u64 offset, u64 function_start, struct rule *rule)
{
	struct arm64_values values = arm64_values_at_start(true);
	for (u64 at = start_of_run(image, offset, function_start); at < offset; at += 4)
		arm64_values_apply(&values, arm64_instruction_at(image, at));
	*rule = rule_after(&values);
	return rule->kind != RULE_NO_TABLES && rule->cfa_offset > 0;
}

static bool links_frame(struct arm64_instruction instruction)
{
	return instruction.operation == ARM64_ADD && instruction.first == ARM64_FP &&
	       instruction.base == ARM64_SP;
}

bool arm64_has_linked_frame(struct image *image, u64 offset, u64 function_start)
{
	for (u64 at = function_start; at < MIN(offset, function_start + LONGEST_FUNCTION); at += 4)
		if (links_frame(arm64_instruction_at(image, at)))
			return true;
	return false;
}

bool arm64_is_about_to_link(struct image *image, u64 offset)
{
	for (u64 at = offset; at < offset + LONGEST_PROLOGUE; at += 4) {
		struct arm64_instruction instruction = arm64_instruction_at(image, at);
		if (links_frame(instruction) || !arm64_is_straight(instruction))
			return links_frame(instruction);
	}
	return false;
}
