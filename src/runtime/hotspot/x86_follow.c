/* Runs x86-64 instructions for follow.c. */
#include "arch/x86_decode.h"
#include "runtime/hotspot/follow.h"

/* As instructions number them. */
enum { RAX = 0, RDX = 2, RSP = 4, RBP = 5, R11 = 11, R13 = 13 };

static u64 pop(struct search *search, struct path *path)
{
	u64 sp = path->values[RSP];
	path->values[RSP] = plus(sp, 8);
	return path_load(search, path, sp);
}

/* The address of a memory operand that is in the frame, or 0. */
static u64 frame_operand(const struct path *path, const struct x86_instruction *at)
{
	bool is_in_frame = (at->base == RSP || (at->base == RBP && at->mode)) && !at->has_index;
	return is_in_frame ? plus(path->values[at->base], at->displacement) : 0;
}

static void run_arithmetic(struct path *path, const struct x86_instruction *at)
{
	enum { ADD = 0, AND = 4, SUB = 5, CMP = 7 };
	u64 *target = &path->values[at->base];
	u8 operation = at->reg & 7;
	if (operation == ADD || operation == SUB)
		*target = plus(*target, operation == ADD ? at->immediate : -at->immediate);
	else if (operation != CMP)
		*target = operation == AND ? *target & (u64)at->immediate : 0;
}

static void run_data(struct search *search, struct path *path, const struct x86_instruction *at)
{
	u64 *values = path->values;
	u16 opcode = at->opcode;
	bool is_direct = at->mode == 3;
	if (x86_is_push(at)) {
		u64 value = (opcode & ~7) == 0x50 ? values[at->opcode_register] : 0;
		values[RSP] = plus(values[RSP], -8);
		path_store(path, values[RSP], value);
	} else if ((opcode & ~7) == 0x58) {
		u64 value = pop(search, path);
		values[at->opcode_register] = value;
		path->is_throwing = at->opcode_register == RDX;
	} else if (x86_is_pop(at)) { /* to the flags or to memory */
		pop(search, path);
	} else if (opcode == 0xc9) { /* leave */
		values[RSP] = values[RBP];
		values[RBP] = pop(search, path);
		path->has_left_frame = true;
	} else if (!at->is_wide) {
		return;
	} else if (opcode == 0x8b) {
		values[at->reg] = is_direct ? values[at->base] :
					      path_load(search, path, frame_operand(path, at));
	} else if (opcode == 0x89 && is_direct) {
		values[at->base] = values[at->reg];
	} else if (opcode == 0x89 && at->base == RSP &&
		   (at->reg == RBP || at->reg == RAX || at->reg == R13)) {
		path_store(path, frame_operand(path, at), values[at->reg]);
	} else if (opcode == 0x8d) { /* lea */
		values[at->reg] = frame_operand(path, at);
	} else if ((opcode == 0x81 || opcode == 0x83) && is_direct) {
		run_arithmetic(path, at);
	} else if (opcode == 0x03 || opcode == 0x2b) { /* add or subtract a variable */
		values[at->reg] = 0;
	}
}

/* The return address is on top. Code that leads into the interpreter has the caller's sp in r13. */
static struct caller caller_on_top(struct search *search, const struct path *path,
				   bool enters_interpreter)
{
	u64 sp = path->values[RSP];
	return (struct caller){ path_load(search, path, sp),
				enters_interpreter ? path->values[R13] : plus(sp, 8),
				path->values[RBP] };
}

static void run_indirect_jump(struct search *search, const struct path *path,
			      const struct x86_instruction *at)
{
	const struct blob *blob = search->route->blob;
	if (blob->kind == BLOB_ADAPTER && at->base == R11) {
		/* Into compiled code, from a caller that is found by its rbp alone. */
		search_offer(search, EXIT_BY_RETURN,
			     (struct caller){ path_load(search, path, path->values[RSP]),
					      walk_sp(search->walk), path->values[RBP] });
	} else if (blob->kind == BLOB_ADAPTER) {
		search_offer(search, EXIT_BY_RETURN, caller_on_top(search, path, true));
	} else if (blob->kind == BLOB_INTERPRETER) {
		/* It returns by a jump to a register, and dispatches through memory. */
		if (at->mode == 3 && !path->has_left_frame && !search->route->frame_start)
			search_offer(search, EXIT_BY_RETURN,
				     (struct caller){ path->values[at->base], path->values[RSP],
						      path->values[RBP] });
	} else if (blob->kind == BLOB_STUB && at->mode == 3 && path->is_throwing) {
		search_offer(
			search, EXIT_BY_JUMP,
			(struct caller){ path->values[RDX], path->values[RSP], path->values[RBP] });
	} else if (blob->kind != BLOB_METHOD || blob->frame_size < 16) {
		/* In the body of a method it is a switch. */
		search_offer(search, EXIT_BY_JUMP, caller_on_top(search, path, false));
	}
}

bool x86_run(struct search *search, struct path *path)
{
	bool is_interpreter = search->route->blob->kind == BLOB_INTERPRETER;
	if (path->pc == search->route->frame_start) {
		pop(search, path); /* the caller's rbp, which the register still holds */
		search_offer(search, EXIT_BY_RETURN, caller_on_top(search, path, true));
		return false;
	}
	struct x86_instruction at;
	if (!x86_decode(search_code(search, path->pc), &at))
		return false;
	path->pc += at.length;
	enum x86_control control = x86_control_of(&at);
	switch (control) {
	case X86_JUMP:
	case X86_BRANCH:
		if (!search_branch(search, path, path->pc + (u64)at.immediate) && !is_interpreter)
			search_offer(search, EXIT_BY_JUMP, caller_on_top(search, path, false));
		return control == X86_BRANCH;
	case X86_CALL:
		path->values[RAX] = 0;
		return search_call(search, path);
	case X86_RETURN:
		if (!is_interpreter)
			search_return(search, path, caller_on_top(search, path, false));
		return false;
	case X86_INDIRECT_JUMP:
		run_indirect_jump(search, path, &at);
		return false;
	case X86_TRAP:
		return false;
	default:
		run_data(search, path, &at);
		return true;
	}
}
