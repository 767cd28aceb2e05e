/*
 * EXIDX describes a frame only at calls, clang's .debug_frame ignores epilogues, and most C code on
 * a board has neither. So the code is followed from the pc, until it returns or makes a call that a
 * table covers. Prologues, epilogues, leaves, the PLT and veneers then need no case of their own.
 *
 * After a call that never returns a path goes astray, into data or into the next function. It
 * cannot pass for a return, which needs an address that the frame held before the path began and
 * must leave r4 to r11 restored.
 */
#include "unwind/arm_flow.h"

#include "unwind/arm_exidx.h"
#include "unwind/arm_paths.h"
#include "unwind/arm_prologue.h"
#include "unwind/rule.h"

#define LONGEST_ENTRY_CODE 64 /* instructions */
#define LONGEST_JUMP 6
#define LONGEST_HANDLER 24
#define SCRATCH_REGISTERS (ARM_CALL_CLOBBERS & ~ARM_BIT(ARM_LR))
#define SYSTEM_CALL_EXIT 1

/* A prologue may set its frame pointer and then save lr: one slot would have two addresses. */
static bool may_miss_saved_link(const struct arm_state *state)
{
	const struct arm_value pc = state->registers[ARM_PC];
	for (u32 i = 0; i < state->slot_count && pc.kind == VALUE_LOADED; i++)
		if (state->slots[i].address.base != pc.base &&
		    arm_value_is_initial(state->slots[i].value, ARM_LR))
			return true;
	return false;
}

static bool names_caller(const struct arm_state *state)
{
	const struct arm_value sp = state->registers[ARM_SP], pc = state->registers[ARM_PC];
	if (may_miss_saved_link(state))
		return false;
	/* An APCS frame holds the caller's sp, under the return address. */
	if (sp.kind == VALUE_LOADED)
		return (sp.base == ARM_FP || sp.base == ARM_SP) && pc.kind == VALUE_LOADED &&
		       pc.base == sp.base && pc.offset == sp.offset + 4;
	if (sp.kind != VALUE_RELATIVE || (sp.base == ARM_SP && (s32)sp.offset < 0))
		return false;
	if (pc.kind == VALUE_LOADED)
		return pc.base == sp.base && (s32)(sp.offset - pc.offset) > 0;
	/* Without a saved return address, an sp from another register is a longjmp. */
	return pc.kind == VALUE_RELATIVE && !pc.offset && pc.base != ARM_SP &&
	       (sp.base == ARM_SP || pc.base == ARM_LR);
}

static bool has_restored_registers(const struct arm_state *state)
{
	for (unsigned i = ARM_FIRST_SAVED; i <= ARM_FP; i++) {
		struct arm_value value = state->registers[i];
		if (value.kind != VALUE_LOADED && (value.kind != VALUE_RELATIVE || value.offset))
			return false;
	}
	return true;
}

/* A jump to somewhere unknown may be a computed goto, in a frame whose lr is stale. */
static bool is_tail_call(const struct arm_search *search)
{
	const struct arm_value *registers = search->path.state.registers;
	bool is_plt = search->last.operation == ARM_LOAD && search->last.base == ARM_IP;
	return is_plt || registers[ARM_LR].kind == VALUE_LOADED || search->path.has_freed;
}

static bool leaves_at_exit(const struct arm_search *search, struct arm_state *caller)
{
	*caller = search->path.state;
	struct arm_value *pc = &caller->registers[ARM_PC];
	/* Once lr has been saved, it may hold the address of a function to jump to. */
	bool is_return = (arm_value_is_initial(*pc, ARM_LR) &&
			  caller->registers[ARM_LR].kind != VALUE_LOADED) ||
			 (search->last.operation == ARM_ADD && search->last.base == ARM_LR &&
			  search->path.has_freed) ||
			 (pc->kind == VALUE_LOADED && names_caller(caller));
	if (!is_return && !is_tail_call(search))
		return false;
	if (!is_return)
		*pc = caller->registers[ARM_LR];
	return names_caller(caller) && has_restored_registers(caller);
}

static bool layout_from_cfi(const struct arm_code *code, u32 address, struct arm_layout *layout)
{
	struct frame_entry entry;
	struct cfi_row row;
	u64 offset;
	if (!elf_offset_at(code->file, address, &offset) ||
	    !rule_find_row(&arch_armv7, code->image, offset, &entry, &row) ||
	    row.cfa_expression.size || row.cfa_register >= ARM_PC || entry.return_column != ARM_LR)
		return false;
	*layout = (struct arm_layout){ .base = row.cfa_register, .size = row.cfa_offset };
	for (unsigned i = ARM_FIRST_SAVED; i < ARM_PC; i++) {
		if (row.registers[i].how == CFI_AT_OFFSET)
			layout->saved_at[i] = row.registers[i].number;
		else if (row.registers[i].how != CFI_SAME)
			layout->lost |= ARM_BIT(i);
	}
	return true;
}

static bool leaves_by_layout(const struct arm_state *state, const struct arm_layout *layout,
			     struct arm_state *caller)
{
	*caller = *state;
	arm_state_leave(caller, layout);
	return names_caller(caller);
}

/* The path has just made a call. */
static bool leaves_by_tables(const struct arm_code *code, const struct arm_path *path,
			     struct arm_state *caller)
{
	const u32 call = (path->address & ~1U) - 1;
	struct arm_layout layout;
	*caller = path->state;
	if (arm_exidx_leave(code->file, call, caller) && names_caller(caller))
		return true;
	return layout_from_cfi(code, call, &layout) &&
	       leaves_by_layout(&path->state, &layout, caller);
}

/* Code that changes a saved register, or stores above sp, and frees nothing, is in a frame. */
static bool stays_in_frame(const struct arm_state *state)
{
	bool uses_frame = state->has_stored;
	for (unsigned i = ARM_FIRST_SAVED; i <= ARM_FP; i++)
		uses_frame |= !arm_value_is_initial(state->registers[i], i);
	return uses_frame && arm_value_is_initial(state->registers[ARM_SP], ARM_SP);
}

/* So is code that a store above sp leads straight to. */
static bool comes_from_frame(const struct arm_code *code, u32 address)
{
	for (unsigned count = 0; count < LONGEST_HANDLER; count++) {
		address = arm_code_previous(code, address);
		struct arm_instruction instruction = arm_code_decode(code, address, &(u8){ 0 });
		bool is_jump =
			arm_writes(&instruction, ARM_PC) && instruction.condition == ARM_ALWAYS;
		if (is_jump || arm_writes(&instruction, ARM_SP) ||
		    instruction.operation == ARM_CALL || instruction.operation == ARM_NOP)
			break;
		if (instruction.operation == ARM_STORE && instruction.base == ARM_SP)
			return arm_code_may_start_function(code, address);
	}
	return false;
}

/* What the paths that did not return have shown. */
struct findings {
	struct arm_path first_call; /* its address is 0 if none was made */
	bool has_frame;
};

static bool leaves_by_some_path(struct arm_search *search, struct findings *findings,
				struct arm_state *caller)
{
	for (enum arm_stop stop; (stop = arm_search_next(search)) != ARM_NO_MORE_PATHS;) {
		const struct arm_path *path = &search->path;
		if (stop == ARM_AT_EXIT && leaves_at_exit(search, caller))
			return true;
		if (stop == ARM_AT_EXIT) {
			findings->has_frame |= stays_in_frame(&path->state);
			continue;
		}
		if (!path->calls && leaves_by_tables(search->code, path, caller))
			return true;
		if (!findings->first_call.address)
			findings->first_call = *path;
		arm_search_pass_call(search);
	}
	return false;
}

static bool leaves_by_prologue(const struct arm_code *code, const struct arm_path *path,
			       enum arm_place place, struct arm_state *caller)
{
	struct arm_layout layout;
	return arm_layout_from_start(code, path->address, place, &layout) &&
	       leaves_by_layout(&path->state, &layout, caller);
}

static bool leaves_after_call(const struct arm_code *code, u32 address, struct arm_state *caller)
{
	AUTO_ARM_SEARCH struct arm_search search;
	arm_search_init(&search, code, address, 0);
	arm_state_forget(&search.path.state, ARM_CALL_CLOBBERS);
	struct findings findings = { search.path };
	if (leaves_by_tables(code, &search.path, caller))
		return true;
	search.pending.count = 0;
	arm_search_pass_call(&search);
	return leaves_by_some_path(&search, &findings, caller) ||
	       leaves_by_prologue(code, &findings.first_call, ARM_PLACE_AFTER_CALL, caller);
}

static bool leaves_from(const struct arm_code *code, u32 address, struct arm_state *caller)
{
	u8 it_state;
	if (!arm_code_enter(code, address, &it_state))
		return false;
	AUTO_ARM_SEARCH struct arm_search search;
	arm_search_init(&search, code, address, it_state);
	const struct arm_path start = search.path;
	struct findings findings = { 0 };
	if (leaves_by_some_path(&search, &findings, caller))
		return true;
	if (findings.first_call.address &&
	    leaves_by_prologue(code, &findings.first_call, ARM_PLACE_AFTER_CALL, caller))
		return true;
	findings.has_frame |=
		(findings.first_call.address && !findings.first_call.state.slot_count) ||
		comes_from_frame(code, address);
	return leaves_by_prologue(code, &start,
				  findings.has_frame ? ARM_PLACE_IN_FRAME : ARM_PLACE_ANY, caller);
}

/*
 * A veneer or a switch may be halfway through working out where to jump. The instructions before it
 * tell where, and have the same frame as long as they change only scratch registers.
 */
static u32 back_over_scratch(const struct arm_code *code, u32 address)
{
	for (unsigned count = 0; count < LONGEST_JUMP; count++) {
		u32 previous = arm_code_previous(code, address);
		struct arm_instruction instruction = arm_code_decode(code, previous, &(u8){ 0 });
		u32 written = arm_written(&instruction);
		if (!written || written & ~SCRATCH_REGISTERS)
			break;
		address = previous;
	}
	return address;
}

bool arm_find_caller(const struct arm_code *code, u32 address, bool is_exact,
		     struct arm_state *caller)
{
	if (!is_exact)
		return leaves_after_call(code, address, caller);
	if (leaves_from(code, address, caller))
		return true;
	u32 earlier = back_over_scratch(code, address);
	return earlier != address && leaves_from(code, earlier, caller);
}

/*
 * It runs straight from the entry point, and saves no return address since it has none. Its last
 * call never returns, so what follows a call is part of it only up to another call or a jump.
 */
bool arm_is_entry_code(const struct arm_code *code, u32 address)
{
	u32 at = code->file->entry;
	u8 it_state = 0;
	if (!at || address - (at & ~1U) >= 4 * LONGEST_ENTRY_CODE)
		return false;
	for (unsigned count = 0; count < LONGEST_ENTRY_CODE; count++) {
		struct arm_instruction instruction = arm_code_decode(code, at, &it_state);
		bool is_call = instruction.operation == ARM_CALL;
		bool is_jump = arm_writes(&instruction, ARM_PC);
		if ((instruction.operation == ARM_STORE && instruction.list & ARM_BIT(ARM_LR)) ||
		    (is_jump && instruction.base == ARM_LR) ||
		    instruction.operation == ARM_SYSTEM_CALL)
			break;
		at += instruction.length;
		bool is_last = is_jump && instruction.condition == ARM_ALWAYS;
		if (address < (at & ~1U) && (is_call || is_last))
			return true;
		if (is_last || (is_call && arm_code_runs_into_data(code, at)))
			break;
	}
	return false;
}

/* What follows the call in a clone wrapper: the exit system call, at once. */
bool arm_is_thread_start(const struct arm_code *code, u32 return_address)
{
	struct arm_instruction number = arm_code_decode(code, return_address, &(u8){ 0 });
	return number.operation == ARM_SET && number.target == 7 &&
	       number.immediate == SYSTEM_CALL_EXIT &&
	       arm_code_decode(code, return_address + number.length, &(u8){ 0 }).operation ==
		       ARM_SYSTEM_CALL;
}
