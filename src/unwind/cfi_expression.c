/* The DWARF expressions that call frame information may use (DWARF 5, section 2.5). */
#include <dwarf.h>

#include "unwind/cfi.h"

#define DEEPEST_STACK 32
#define MOST_OPERATIONS 1000

struct evaluation {
	struct bytes expression;
	struct cursor code; /* any failure is recorded here */
	u64 stack[DEEPEST_STACK];
	size_t depth;
	struct walk *walk;
	bool lacks_register;
};

static void push(struct evaluation *state, u64 value)
{
	if (state->depth < DEEPEST_STACK)
		state->stack[state->depth++] = value;
	else
		cursor_fail(&state->code);
}

static u64 peek(struct evaluation *state, size_t below_top)
{
	if (below_top < state->depth)
		return state->stack[state->depth - 1 - below_top];
	cursor_fail(&state->code);
	return 0;
}

static u64 pop(struct evaluation *state)
{
	u64 value = peek(state, 0);
	state->depth -= state->depth > 0;
	return value;
}

static void push_register(struct evaluation *state, u64 number)
{
	const struct registers *registers = &state->walk->registers;
	s64 offset = cursor_sleb(&state->code);
	if (number < state->walk->arch->register_count && registers->known >> number & 1)
		return push(state, registers->values[number] + offset);
	state->lacks_register = true;
	cursor_fail(&state->code);
}

static void dereference(struct evaluation *state, unsigned size)
{
	u64 value = 0;
	if (!walk_read(state->walk, pop(state), &value))
		cursor_fail(&state->code);
	push(state, size < 8 ? value & ((UINT64_C(1) << 8 * size) - 1) : value);
}

static void branch(struct evaluation *state, bool is_taken)
{
	s16 distance = (s16)cursor_u16(&state->code);
	if (is_taken && !state->code.failed)
		state->code = cursor_at(state->expression,
					(u64)(state->code.at - state->expression.data + distance));
}

static u64 combine(struct evaluation *state, u8 opcode, u64 a, u64 b)
{
	switch (opcode) {
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_shra:
		return (s64)a >> MIN(b, 63);
	case DW_OP_eq:
		return a == b;
	case DW_OP_ne:
		return a != b;
	case DW_OP_lt:
		return (s64)a < (s64)b;
	case DW_OP_le:
		return (s64)a <= (s64)b;
	case DW_OP_gt:
		return (s64)a > (s64)b;
	case DW_OP_ge:
		return (s64)a >= (s64)b;
	default:
		if (opcode == DW_OP_div && (s64)b > 0)
			return (s64)a / (s64)b;
		if (opcode == DW_OP_mod && b)
			return a % b;
		cursor_fail(&state->code);
		return 0;
	}
}

static bool push_constant(struct evaluation *state, u8 opcode)
{
	struct cursor *code = &state->code;
	u64 value;
	if (opcode >= DW_OP_lit0 && opcode <= DW_OP_lit31)
		value = opcode - DW_OP_lit0;
	else if (opcode == DW_OP_const1u)
		value = cursor_u8(code);
	else if (opcode == DW_OP_const1s)
		value = (u64)(s8)cursor_u8(code);
	else if (opcode == DW_OP_const2u)
		value = cursor_u16(code);
	else if (opcode == DW_OP_const2s)
		value = (s16)cursor_u16(code);
	else if (opcode == DW_OP_const4u)
		value = cursor_u32(code);
	else if (opcode == DW_OP_const4s)
		value = (s32)cursor_u32(code);
	else if (opcode == DW_OP_const8u || opcode == DW_OP_const8s)
		value = cursor_u64(code);
	else if (opcode == DW_OP_constu)
		value = cursor_uleb(code);
	else if (opcode == DW_OP_consts)
		value = cursor_sleb(code);
	else
		return false;
	push(state, value);
	return true;
}

/* Moves the top entry under the `count - 1` below it. */
static void rotate(struct evaluation *state, size_t count)
{
	u64 top = peek(state, 0);
	peek(state, count - 1);
	if (state->code.failed)
		return;
	u64 *first = state->stack + state->depth - count;
	memmove(first + 1, first, (count - 1) * sizeof *first);
	*first = top;
}

static void operate(struct evaluation *state, u8 opcode)
{
	struct cursor *code = &state->code;
	if (opcode >= DW_OP_breg0 && opcode <= DW_OP_breg31)
		return push_register(state, opcode - DW_OP_breg0);
	u64 top;
	switch (opcode) {
	case DW_OP_nop:
		return;
	case DW_OP_bregx:
		return push_register(state, cursor_uleb(code));
	case DW_OP_deref:
		return dereference(state, 8);
	case DW_OP_deref_size:
		return dereference(state, cursor_u8(code));
	case DW_OP_dup:
		return push(state, peek(state, 0));
	case DW_OP_over:
		return push(state, peek(state, 1));
	case DW_OP_pick:
		return push(state, peek(state, cursor_u8(code)));
	case DW_OP_drop:
		pop(state);
		return;
	case DW_OP_swap:
		return rotate(state, 2);
	case DW_OP_rot:
		return rotate(state, 3);
	case DW_OP_neg:
		return push(state, -pop(state));
	case DW_OP_not:
		return push(state, ~pop(state));
	case DW_OP_abs:
		top = pop(state);
		return push(state, (s64)top < 0 ? -top : top);
	case DW_OP_plus_uconst:
		top = pop(state);
		return push(state, top + cursor_uleb(code));
	case DW_OP_skip:
		return branch(state, true);
	case DW_OP_bra:
		return branch(state, pop(state) != 0);
	default:
		if (push_constant(state, opcode))
			return;
		top = pop(state);
		return push(state, combine(state, opcode, pop(state), top));
	}
}

bool cfi_evaluate(struct bytes expression, const u64 *cfa, struct walk *walk, bool *lacks_register,
		  u64 *result)
{
	struct evaluation state = { expression, cursor_at(expression, 0), .walk = walk };
	if (cfa)
		push(&state, *cfa);
	for (unsigned count = 0; cursor_left(&state.code); count++) {
		if (count == MOST_OPERATIONS)
			return false;
		operate(&state, cursor_u8(&state.code));
	}
	*result = pop(&state);
	*lacks_register |= state.lacks_register;
	return !state.code.failed;
}
