#include "unwind/cfi.h"

#include <dwarf.h>

#define MOST_REMEMBERED 8
#define PRIMARY_OPCODE 0xc0

struct machine {
	const struct frame_table *table;
	const struct frame_entry *entry;
	unsigned register_count;
	struct cursor code;
	u64 location;
	struct cfi_row *row;
	struct cfi_row initial;
	struct cfi_row remembered[MOST_REMEMBERED];
	unsigned depth;
};

static void copy_row(const struct machine *machine, struct cfi_row *to, const struct cfi_row *from)
{
	memcpy(to, from,
	       offsetof(struct cfi_row, registers) +
		       machine->register_count * sizeof *to->registers);
}

static void set(struct machine *machine, u64 target, enum cfi_how how, u64 number)
{
	if (target < machine->register_count)
		machine->row->registers[target] = (struct cfi_register){ how, (s32)number, NULL };
}

static void set_expression(struct machine *machine, u64 target, enum cfi_how how)
{
	struct bytes expression = cursor_bytes(&machine->code, cursor_uleb(&machine->code));
	if (target < machine->register_count)
		machine->row->registers[target] =
			(struct cfi_register){ how, (s32)expression.size, expression.data };
}

static void restore(struct machine *machine, u64 target)
{
	if (target < machine->register_count)
		machine->row->registers[target] = machine->initial.registers[target];
}

static u64 scaled(const struct machine *machine, u64 factor)
{
	return factor * (u64)machine->entry->data_alignment;
}

static void run_register_rule(struct machine *machine, u8 opcode)
{
	struct cursor *code = &machine->code;
	u64 target = cursor_uleb(code);
	switch (opcode) {
	case DW_CFA_offset_extended:
		return set(machine, target, CFI_AT_OFFSET, scaled(machine, cursor_uleb(code)));
	case DW_CFA_offset_extended_sf:
		return set(machine, target, CFI_AT_OFFSET, scaled(machine, cursor_sleb(code)));
	case DW_CFA_GNU_negative_offset_extended:
		return set(machine, target, CFI_AT_OFFSET, -scaled(machine, cursor_uleb(code)));
	case DW_CFA_val_offset:
		return set(machine, target, CFI_IS_OFFSET, scaled(machine, cursor_uleb(code)));
	case DW_CFA_val_offset_sf:
		return set(machine, target, CFI_IS_OFFSET, scaled(machine, cursor_sleb(code)));
	case DW_CFA_restore_extended:
		return restore(machine, target);
	case DW_CFA_undefined:
		return set(machine, target, CFI_UNDEFINED, 0);
	case DW_CFA_same_value:
		return set(machine, target, CFI_SAME, 0);
	case DW_CFA_register:
		return set(machine, target, CFI_IN_REGISTER, cursor_uleb(code));
	case DW_CFA_expression:
		return set_expression(machine, target, CFI_AT_EXPRESSION);
	case DW_CFA_val_expression:
		return set_expression(machine, target, CFI_IS_EXPRESSION);
	default:
		return cursor_fail(code);
	}
}

static void run_cfa_rule(struct machine *machine, u8 opcode)
{
	struct cursor *code = &machine->code;
	struct cfi_row *row = machine->row;
	if (opcode == DW_CFA_def_cfa_expression) {
		row->cfa_expression = cursor_bytes(code, cursor_uleb(code));
		return;
	}
	if (opcode != DW_CFA_def_cfa_offset && opcode != DW_CFA_def_cfa_offset_sf) {
		row->cfa_register = cursor_uleb(code);
		row->cfa_expression.size = 0;
	}
	if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset)
		row->cfa_offset = (s64)cursor_uleb(code);
	else if (opcode != DW_CFA_def_cfa_register)
		row->cfa_offset = (s64)scaled(machine, cursor_sleb(code));
}

static void run_extended(struct machine *machine, u8 opcode)
{
	struct cursor *code = &machine->code;
	u64 unit = machine->entry->code_alignment;
	switch (opcode) {
	case DW_CFA_nop:
	case DW_CFA_AARCH64_negate_ra_state:
		break;
	case DW_CFA_set_loc:
		machine->location =
			frame_table_pointer(machine->table, code, machine->entry->pointer_encoding);
		break;
	case DW_CFA_advance_loc1:
		machine->location += cursor_u8(code) * unit;
		break;
	case DW_CFA_advance_loc2:
		machine->location += cursor_u16(code) * unit;
		break;
	case DW_CFA_advance_loc4:
		machine->location += cursor_u32(code) * unit;
		break;
	case DW_CFA_remember_state:
		if (machine->depth == MOST_REMEMBERED)
			return cursor_fail(code);
		return copy_row(machine, &machine->remembered[machine->depth++], machine->row);
	case DW_CFA_restore_state:
		if (!machine->depth)
			return cursor_fail(code);
		return copy_row(machine, machine->row, &machine->remembered[--machine->depth]);
	case DW_CFA_GNU_args_size:
		cursor_uleb(code);
		break;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
	case DW_CFA_def_cfa_register:
	case DW_CFA_def_cfa_offset:
	case DW_CFA_def_cfa_offset_sf:
	case DW_CFA_def_cfa_expression:
		return run_cfa_rule(machine, opcode);
	default:
		return run_register_rule(machine, opcode);
	}
}

static bool run(struct machine *machine, struct bytes instructions, u64 address)
{
	struct cursor *code = &machine->code;
	*code = cursor_at(instructions, 0);
	while (cursor_left(code) && machine->location <= address) {
		u8 opcode = cursor_u8(code);
		u8 operand = opcode & ~PRIMARY_OPCODE;
		if ((opcode & PRIMARY_OPCODE) == DW_CFA_advance_loc)
			machine->location += operand * machine->entry->code_alignment;
		else if ((opcode & PRIMARY_OPCODE) == DW_CFA_offset)
			set(machine, operand, CFI_AT_OFFSET, scaled(machine, cursor_uleb(code)));
		else if ((opcode & PRIMARY_OPCODE) == DW_CFA_restore)
			restore(machine, operand);
		else
			run_extended(machine, opcode);
	}
	return !code->failed;
}

bool cfi_find_row(const struct frame_table *table, const struct frame_entry *entry, u64 address,
		  const struct arch *arch, struct cfi_row *row)
{
	/* Not zeroed as a whole: it is large, and this runs for every new address. */
	static const struct cfi_row empty = { .cfa_register = NO_REGISTER };
	struct machine machine;
	machine.table = table;
	machine.entry = entry;
	machine.register_count = arch->register_count;
	machine.location = entry->start;
	machine.row = row;
	machine.depth = 0;
	copy_row(&machine, row, &empty);
	copy_row(&machine, &machine.initial, &empty);
	if (entry->return_column >= arch->register_count ||
	    !run(&machine, entry->common_instructions, address))
		return false;
	copy_row(&machine, &machine.initial, row);
	return run(&machine, entry->instructions, address);
}

static bool take_register(const struct walk *walk, u64 number, bool *lacks_register, u64 *value)
{
	if (number >= walk->arch->register_count)
		return false;
	*value = walk->registers.values[number];
	bool is_known = walk->registers.known >> number & 1;
	*lacks_register |= !is_known;
	return is_known;
}

static bool recover(const struct cfi_row *row, unsigned number, u64 cfa, struct walk *walk,
		    bool *lacks_register, u64 *value)
{
	const struct cfi_register *rule = &row->registers[number];
	struct bytes expression = { rule->expression, (u32)rule->number };
	u64 address = cfa + (u64)rule->number;
	switch (rule->how) {
	case CFI_SAME:
		return take_register(walk, number, lacks_register, value);
	case CFI_IN_REGISTER:
		return take_register(walk, (u32)rule->number, lacks_register, value);
	case CFI_IS_OFFSET:
		*value = address;
		return true;
	case CFI_IS_EXPRESSION:
		return cfi_evaluate(expression, &cfa, walk, lacks_register, value);
	case CFI_AT_EXPRESSION:
		if (!cfi_evaluate(expression, &cfa, walk, lacks_register, &address))
			return false;
		break;
	case CFI_AT_OFFSET:
		break;
	default:
		return false;
	}
	/* In an epilogue the rule may outlive the pop that put the value back. */
	if (address < walk_sp(walk) && walk->pc_is_exact)
		return take_register(walk, number, lacks_register, value);
	return walk_read(walk, address, value);
}

enum step cfi_step(const struct frame_entry *entry, const struct cfi_row *row, struct walk *walk,
		   bool *lacks_register)
{
	const struct arch *arch = walk->arch;
	if (row->registers[entry->return_column].how == CFI_UNDEFINED)
		return STEP_OUTERMOST;
	u64 cfa;
	u64 pc;
	if (row->cfa_expression.size) {
		if (!cfi_evaluate(row->cfa_expression, NULL, walk, lacks_register, &cfa))
			return STEP_FAILED;
	} else if (take_register(walk, row->cfa_register, lacks_register, &cfa)) {
		cfa += row->cfa_offset;
	} else {
		return STEP_FAILED;
	}
	if (!recover(row, entry->return_column, cfa, walk, lacks_register, &pc))
		return STEP_FAILED;

	struct registers caller = { .known = UINT64_C(1) << arch->pc | UINT64_C(1) << arch->sp };
	bool is_not_needed_yet;
	for (unsigned i = 0; i < arch->register_count; i++) {
		is_not_needed_yet = false;
		if (i == arch->sp && row->registers[i].how == CFI_SAME)
			caller.values[i] = cfa;
		else if (recover(row, i, cfa, walk, &is_not_needed_yet, &caller.values[i]))
			caller.known |= UINT64_C(1) << i;
	}
	/* The call itself overwrote the caller's link register. */
	if (arch->link != NO_REGISTER && !entry->is_signal_frame)
		caller.known &= ~(UINT64_C(1) << arch->link);
	walk->return_address = pc;
	caller.values[arch->pc] = pc & walk->code_mask;
	walk->registers = caller;
	walk->pc_is_exact = entry->is_signal_frame;
	return STEP_TO_CALLER;
}
