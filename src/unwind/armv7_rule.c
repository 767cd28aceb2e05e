#include "unwind/armv7_rule.h"

#include "base/text.h"
#include "unwind/arm_flow.h"

#define SYSTEM_CALL_SIGRETURN 119
#define SYSTEM_CALL_RT_SIGRETURN 173

static u32 place_of(struct arm_value value, struct arm_value sp)
{
	if (value.kind == VALUE_RELATIVE && !value.offset)
		return value.base;
	u32 depth = sp.offset - value.offset;
	bool fits = depth && depth % 4 == 0 &&
		    depth / 4 < ARM_BIT(ARMV7_PLACE_BITS) - ARMV7_PLACE_UNKNOWN;
	return ARMV7_PLACE_UNKNOWN +
	       (value.kind == VALUE_LOADED && value.base == sp.base && fits ? depth / 4 : 0);
}

static struct rule pack(const struct arm_state *caller)
{
	struct arm_value sp = caller->registers[ARM_SP];
	const struct arm_value pc = caller->registers[ARM_PC];
	struct rule rule = { .kind = RULE_OWN, .cfa_register = sp.base, .is_inferred = true };
	if (sp.kind == VALUE_LOADED) {
		sp.offset += 8;
		rule.variant = ARMV7_SP_IS_SAVED;
	}
	rule.cfa_offset = (s32)sp.offset;
	rule.return_offset = pc.kind == VALUE_LOADED ? (s32)(pc.offset - sp.offset) : pc.base;
	rule.variant |= pc.kind == VALUE_LOADED ? ARMV7_RETURN_IN_SLOT : ARMV7_RETURN_IN_REGISTER;
	for (size_t i = 0; i < ARRAY_SIZE(armv7_kept_registers); i++)
		rule.fp_offset |= (s32)(place_of(caller->registers[armv7_kept_registers[i]], sp)
					<< ARMV7_PLACE_BITS * i);
	return rule;
}

/* One instruction saves lr at the new sp, and one pops it. Go keeps no register across a call. */
static struct rule go_rule(const struct go_frame *frame)
{
	enum rule_kind kind = go_rule_kind(frame);
	if (kind != RULE_OFFSETS)
		return (struct rule){ .kind = kind };
	struct arm_state caller;
	arm_state_init(&caller);
	struct arm_layout layout = { ARM_SP, frame->sp_delta };
	layout.saved_at[ARM_LR] = -(s32)frame->sp_delta;
	arm_state_leave(&caller, &layout);
	struct rule rule = pack(&caller);
	rule.is_inferred = false;
	if (text_starts_with(frame->name, "runtime.asyncPreempt") ?
		    !text_ends_with(frame->name, "2") :
		    text_equal(frame->name, "runtime.sigpanic"))
		rule.variant |= ARMV7_IS_INJECTED;
	return rule;
}

static bool is_sigreturn(const struct arm_code *code, u32 address)
{
	struct arm_instruction number = arm_code_decode(code, address, &(u8){ 0 });
	return number.operation == ARM_SET && number.target == 7 &&
	       (number.immediate == SYSTEM_CALL_SIGRETURN ||
		number.immediate == SYSTEM_CALL_RT_SIGRETURN) &&
	       arm_code_decode(code, address + number.length, &(u8){ 0 }).operation ==
		       ARM_SYSTEM_CALL;
}

static bool is_in_sigreturn(const struct arm_code *code, u32 address, bool is_exact)
{
	for (u32 thumb = 0; thumb < 2; thumb++)
		if (is_sigreturn(code, address | thumb) ||
		    (is_exact && is_sigreturn(code, arm_code_previous(code, address | thumb))))
			return true;
	return false;
}

struct rule armv7_compute_rule(struct image *image, u64 offset, u64 address, bool is_exact)
{
	const struct go_table *go = image_tables(image)->go;
	struct go_frame frame;
	if (go && go_table_frame(go, address, &frame))
		return go_rule(&frame);
	const struct arm_code code = arm_code_around(image, address);
	if (arm_is_entry_code(&code, address))
		return (struct rule){ .kind = RULE_OUTERMOST };
	u32 pc = is_exact ? address & ~1U : (address | 1) + 1;
	if (is_in_sigreturn(&code, pc, is_exact))
		return (struct rule){ .kind = RULE_SIGRETURN };
	if (!is_exact && offset != armv7_offset_for_arm(offset))
		pc |= arm_code_follows_call(&code, pc | 1);
	struct arm_state caller;
	struct rule rule = { .kind = RULE_OWN, .is_inferred = true };
	if ((is_exact ? arm_code_find_mode(&code, &pc) : arm_code_follows_call(&code, pc)) &&
	    arm_find_caller(&code, pc, is_exact, &caller))
		rule = pack(&caller);
	else if (!is_exact && arm_is_thread_start(&code, pc))
		rule.kind = RULE_OUTERMOST;
	rule.variant |= pc & 1 ? ARMV7_IS_THUMB : 0;
	return rule;
}
