#include "unwind/arm64_rule.h"

#include "base/text.h"
#include "unwind/arm64_flow.h"
#include "unwind/arm64_prologue.h"
#include "unwind/arm64_values.h"

#define ENTRY_CODE_SIZE 96
#define PLT_HEADER_SIZE 20

static bool has_words(struct image *image, u64 offset, u32 first, u32 second)
{
	struct bytes code = image_bytes_at(image, offset);
	return code.size >= 8 && load_u32(code.data) == first && load_u32(code.data + 4) == second;
}

/* mov x8, #number; svc #0 */
static bool is_system_call(struct image *image, u64 offset, u32 number)
{
	return has_words(image, offset, 0xd2800008 | number << 5, 0xd4000001);
}

/* During the system call itself the pc is past the trampoline, where others have a function. */
static bool is_in_sigreturn(struct image *image, u64 next, bool is_exact)
{
	u64 farthest = !is_exact ? 0 : image->kind == IMAGE_VDSO ? 8 : 4;
	for (u64 back = 0; back <= farthest; back += 4)
		if (is_system_call(image, next - back, 139))
			return true;
	return false;
}

/* The frame's return address is at sp, and the caller's frame pointer just under that. */
static struct rule go_rule(const struct go_frame *frame)
{
	s32 size = (s32)frame->sp_delta;
	struct rule rule = { size, -size, size ? -size - 8 : 0, ARM64_SP, go_rule_kind(frame) };
	bool is_injected = text_equal(frame->name, "runtime.asyncPreempt") ||
			   text_equal(frame->name, "runtime.sigpanic");
	if (rule.kind == RULE_OFFSETS && is_injected) {
		rule.kind = RULE_OWN;
		rule.variant = ARM64_RULE_GO_INJECTED;
	} else if (rule.kind == RULE_OFFSETS && !size) {
		rule.kind = RULE_IN_LINK;
	}
	rule.has_record = size;
	return rule;
}

/* Before clang 15, tables describe a function's body alone: not its prologue, nor its epilogue. */
static struct rule mended(struct image *image, u64 offset, u64 function_start, struct rule tabled)
{
	struct rule read;
	if (tabled.kind == RULE_IN_LINK && !tabled.cfa_offset &&
	    arm64_entry_rule(image, offset, function_start, &read))
		return read;
	read = arm64_epilogue_rule(image, offset);
	bool differs = read.kind != tabled.kind || (read.cfa_register == tabled.cfa_register &&
						    read.cfa_offset != tabled.cfa_offset);
	return read.kind != RULE_NO_TABLES && differs ? read : tabled;
}

/* glibc's table for its lazy binder leaves out the two words that the PLT pushed. */
static bool forgets_pushed_link(struct rule rule)
{
	return rule.kind == RULE_OFFSETS && rule.return_offset == 8;
}

static bool is_in_resolver(struct image *image, u64 offset)
{
	struct rule rule;
	return rule_from_cfi(&arch_arm64, image, offset, &rule) && forgets_pushed_link(rule) &&
	       !rule.cfa_offset;
}

static bool tabled_rule(struct image *image, u64 offset, u64 address, bool is_exact,
			struct rule *rule)
{
	struct frame_entry entry;
	struct cfi_row row;
	if (!rule_find_row(&arch_arm64, image, offset, &entry, &row))
		return false;
	*rule = rule_from_row(&arch_arm64, &entry, &row);
	u64 start = offset - (address - entry.start);
	/* Entry code says that it has no caller only after its first instruction. */
	if (address && address == image_tables(image)->entry && rule->kind == RULE_IN_LINK)
		rule->kind = RULE_OUTERMOST;
	if (is_exact && offset == start && is_in_resolver(image, offset + 4))
		*rule = (struct rule){ 16, 0, 0, ARM64_SP, RULE_IN_LINK, true };
	if (forgets_pushed_link(*rule)) {
		rule->cfa_offset += 16;
		rule->return_offset = -8;
		rule->is_inferred = true;
	}
	if (is_exact && (rule->kind == RULE_OFFSETS || rule->kind == RULE_IN_LINK))
		*rule = mended(image, offset, start, *rule);
	rule->has_record = arm64_has_linked_frame(image, offset, start);
	return true;
}

/* Entry code runs straight up to its call, or to the jump that takes the call's place. */
static bool is_entry_code(struct image *image, u64 offset, u64 address)
{
	u64 entry = image_tables(image)->entry;
	if (!entry || address - entry >= ENTRY_CODE_SIZE)
		return false;
	for (u64 at = offset - (address - entry); at + 4 <= offset; at += 4) {
		struct arm64_instruction instruction = arm64_instruction_at(image, at);
		if (!arm64_is_straight(instruction) && instruction.operation != ARM64_CALL)
			return false;
		/* Whatever follows a call that does not return is another function. */
		if (instruction.operation == ARM64_STORE && instruction.second == ARM64_LR)
			return false;
	}
	return true;
}

/* The first entry pushes x16 and the link register for the loader, which pops them. */
static bool is_in_plt_header(struct image *image, u64 offset, struct rule *rule)
{
	for (u64 back = 0; back < PLT_HEADER_SIZE; back += 4) {
		struct bytes code = image_bytes_at(image, offset - back);
		if (code.size >= 4 && load_u32(code.data) == 0xa9bf7bf0) {
			*rule = (struct rule){ back ? 16 : 0, 0, 0, ARM64_SP, RULE_IN_LINK };
			return true;
		}
	}
	return false;
}

static struct rule inferred_rule(struct image *image, u64 next, bool is_exact)
{
	struct rule rule;
	/* What follows the call in a clone wrapper is the exit system call. */
	if (!is_exact && is_system_call(image, next, 93))
		return (struct rule){ .kind = RULE_OUTERMOST };
	if (is_exact && is_in_plt_header(image, next, &rule))
		return rule;
	rule = arm64_flow_rule(image, next, is_exact);
	/* Only a function that has made a call is sure to have a prologue. */
	if (rule.kind == RULE_NO_TABLES && !is_exact)
		rule = arm64_prologue_rule(image, next);
	u64 store = rule.fp_offset ? arm64_find_link_store(image, next) : 0;
	rule.has_record = store && arm64_has_linked_frame(image, next, store);
	return rule;
}

struct rule arm64_compute_rule(struct image *image, u64 offset, u64 address, bool is_exact)
{
	const struct go_table *go = image_tables(image)->go;
	struct go_frame frame;
	struct rule rule;
	/* Where the trampoline has a table at all, it restores only the frame record. */
	if (is_in_sigreturn(image, offset + !is_exact, is_exact))
		return (struct rule){ .kind = RULE_SIGRETURN };
	if (tabled_rule(image, offset, address, is_exact, &rule))
		return rule;
	if (go && go_table_frame(go, address, &frame))
		return go_rule(&frame);
	if (is_entry_code(image, offset, address))
		return (struct rule){ .kind = RULE_OUTERMOST };
	return inferred_rule(image, offset + !is_exact, is_exact);
}
