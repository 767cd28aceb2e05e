#include "unwind/arm_state.h"

static const struct arm_value unknown = { VALUE_UNKNOWN };

static struct arm_value constant(u32 number)
{
	return (struct arm_value){ VALUE_CONSTANT, 0, number };
}

void arm_state_init(struct arm_state *state)
{
	*state = (struct arm_state){ 0 };
	for (unsigned i = 0; i < ARM_PC; i++)
		state->registers[i] = (struct arm_value){ VALUE_RELATIVE, i, 0 };
}

static u32 find_slot(const struct arm_state *state, struct arm_value address)
{
	u32 i = 0;
	while (i < state->slot_count && (state->slots[i].address.base != address.base ||
					 state->slots[i].address.offset != address.offset))
		i++;
	return i;
}

struct arm_value arm_state_load(const struct arm_state *state, struct arm_value address)
{
	if (address.kind != VALUE_RELATIVE)
		return unknown;
	u32 index = find_slot(state, address);
	if (index < state->slot_count)
		return state->slots[index].value;
	if (address.base == ARM_SP && (s32)address.offset < 0)
		return unknown;
	return (struct arm_value){ VALUE_LOADED, address.base, address.offset };
}

/*
 * Only what may be the saving of a register gets a slot. Once the slots are full the stores are a
 * body's own, which never touch what its prologue saved.
 */
static void store(struct arm_state *state, struct arm_value address, unsigned number, bool is_push)
{
	struct arm_value value = state->registers[number];
	if (address.kind != VALUE_RELATIVE ||
	    !arm_value_is_relative(state->registers[ARM_SP], address.base))
		return;
	state->has_stored = true;
	u32 index = find_slot(state, address);
	bool may_save = is_push || number == ARM_LR ||
			(number >= ARM_FIRST_SAVED && value.kind != VALUE_UNKNOWN);
	if (index == state->slot_count && may_save && index < ARM_MOST_SLOTS)
		state->slot_count++;
	if (index < state->slot_count)
		state->slots[index] = (struct arm_slot){ address, value };
}

static void drop_freed_slots(struct arm_state *state)
{
	const struct arm_value sp = state->registers[ARM_SP];
	u32 kept = 0;
	for (u32 i = 0; i < state->slot_count; i++) {
		struct arm_value address = state->slots[i].address;
		if (!arm_value_is_relative(sp, address.base) ||
		    (s32)(address.offset - sp.offset) >= 0)
			state->slots[kept++] = state->slots[i];
	}
	state->slot_count = kept;
}

static struct arm_value load_literal(const struct arm_code *code, u32 address)
{
	struct cursor cursor = arm_code_cursor(code, address);
	u32 literal = cursor_u32(&cursor);
	return cursor.failed ? unknown : constant(literal);
}

static void transfer(struct arm_state *state, const struct arm_code *code,
		     const struct arm_instruction *instruction)
{
	const struct arm_value base = state->registers[instruction->base];
	const bool is_push = instruction->base == ARM_SP && instruction->writeback;
	u32 offset = instruction->immediate + (instruction->is_descending ? 4 : 0);
	for (u32 list = instruction->list; list; list &= list - 1) {
		unsigned number = __builtin_ctz(list);
		struct arm_value address = arm_value_plus(base, offset);
		if (instruction->operation == ARM_STORE)
			store(state, address, number, is_push);
		else if (instruction->base == ARM_PC)
			state->registers[number] = load_literal(code, address.offset);
		else
			state->registers[number] = arm_state_load(state, address);
		offset += instruction->is_descending ? -4U : 4;
	}
	if (instruction->writeback)
		state->registers[instruction->base] = arm_value_plus(base, instruction->writeback);
}

u32 arm_state_case_count(const struct arm_state *state, unsigned index)
{
	return state->limit && state->compared == index ? state->limit : 1;
}

static struct arm_value indexed_sum(const struct arm_state *state,
				    const struct arm_instruction *instruction)
{
	struct arm_value base = state->registers[instruction->base];
	struct arm_value index = state->registers[instruction->index];
	if (index.kind == VALUE_CONSTANT) {
		u32 distance = index.offset << instruction->shift;
		return arm_value_plus(base, instruction->subtracts ? -distance : distance);
	}
	/* With ip it is a veneer, which may go anywhere. */
	bool is_skip = instruction->target == ARM_PC && instruction->base == ARM_PC &&
		       instruction->index != ARM_IP && index.kind != VALUE_CASE;
	if (base.kind == VALUE_CONSTANT && !instruction->shift && !instruction->subtracts &&
	    !is_skip)
		return arm_value_plus(index, base.offset);
	if (base.kind == VALUE_CONSTANT && !instruction->subtracts)
		return (struct arm_value){ VALUE_STEP, instruction->shift, base.offset };
	return unknown;
}

static struct arm_value load_case(struct arm_state *state,
				  const struct arm_instruction *instruction)
{
	struct arm_value table = state->registers[instruction->base];
	if (table.kind != VALUE_CONSTANT || instruction->shift != 2)
		return unknown;
	for (unsigned i = 0; i < ARM_PC; i++)
		if (state->registers[i].kind == VALUE_CASE)
			state->registers[i] = unknown;
	state->jump_table = table.offset;
	state->case_count = arm_state_case_count(state, instruction->index);
	return (struct arm_value){ VALUE_CASE };
}

void arm_state_forget(struct arm_state *state, u32 registers)
{
	if (registers & ARM_BIT(state->compared))
		state->limit = 0;
	for (; registers; registers &= registers - 1)
		state->registers[__builtin_ctz(registers)] = unknown;
}

void arm_state_execute(struct arm_state *state, const struct arm_code *code, u32 address,
		       const struct arm_instruction *instruction)
{
	struct arm_value *target = &state->registers[instruction->target];
	state->registers[ARM_PC] = constant(address & 1 ? address + 3 : address + 8);
	switch (instruction->operation) {
	case ARM_SET:
		*target = constant(instruction->immediate);
		break;
	case ARM_SET_TOP:
		*target = target->kind == VALUE_CONSTANT ?
				  constant(instruction->immediate << 16 | (u16)target->offset) :
				  unknown;
		break;
	case ARM_ADD:
		*target =
			arm_value_plus(state->registers[instruction->base], instruction->immediate);
		break;
	case ARM_ADD_INDEX:
		*target = indexed_sum(state, instruction);
		break;
	case ARM_LOAD_INDEXED:
		*target = load_case(state, instruction);
		break;
	case ARM_COMPARE:
		state->compared = instruction->base;
		state->limit = instruction->immediate + 1;
		break;
	case ARM_LOAD:
	case ARM_STORE:
		transfer(state, code, instruction);
		break;
	case ARM_SYSTEM_CALL:
		arm_state_forget(state, ARM_BIT(0));
		break;
	default:
		break;
	}
	arm_state_forget(state, instruction->written);
	if (arm_writes(instruction, state->compared))
		state->limit = 0;
	if (arm_writes(instruction, ARM_SP))
		drop_freed_slots(state);
}

void arm_state_leave(struct arm_state *state, const struct arm_layout *layout)
{
	const struct arm_value sp = arm_value_plus(state->registers[layout->base], layout->size);
	arm_state_forget(state, layout->lost);
	for (unsigned i = ARM_FIRST_SAVED; i < ARM_PC; i++)
		if (layout->saved_at[i])
			state->registers[i] =
				arm_state_load(state, arm_value_plus(sp, layout->saved_at[i]));
	state->registers[ARM_SP] = sp;
	state->registers[ARM_PC] = state->registers[ARM_LR];
}
