/*
 * Finds the caller of generated x86-64 code by running the code on paper, from the sampled
 * registers to a place where the frame is known: a return, or a call that the compiler recorded.
 * Only moves, pushes, pops and sums with constants are run, since nothing else leads to a return
 * address. Either way at a branch leads to the same caller, so the values of conditions don't
 * matter.
 */
#include "arch/x86_decode.h"
#include "runtime/hotspot/machine.h"

/* As instructions number them. */
enum { RAX = 0, RDX = 2, RSP = 4, RBP = 5, R11 = 11, R13 = 13, REGISTER_COUNT = 16 };

#define MOST_STORES 12
#define MOST_WAITING 24
#define MOST_BRANCHES 128
#define STEPS_IN_METHOD 400
#define STEPS_IN_INTERPRETER 80
#define STEPS_IN_STUB 1000
/* No epilogue is this long, so a method whose sp stays put for so many steps is in its body. */
#define STEPS_TO_SETTLE 16

/* 0 stands for an unknown value, which no sp or return address has. */
struct path {
	u64 pc;
	u64 values[REGISTER_COUNT];
	struct {
		u64 address, value;
	} stores[MOST_STORES];
	size_t store_count;
	int steps_at_sp;
	bool has_left_frame;
	bool is_throwing; /* the last pop was to rdx, where a handler expects the throwing pc */
};

struct search {
	struct walk *walk;
	const struct route *route;
	struct path waiting[MOST_WAITING];
	size_t waiting_count;
	u64 branches[MOST_BRANCHES];
	size_t branch_count;
	u64 settled_sp; /* the highest */
	enum exit_kind found;
	struct caller *caller;
};

static size_t store_index(const struct path *path, u64 address)
{
	size_t index = 0;
	while (index < path->store_count && path->stores[index].address != address)
		index++;
	return index;
}

static void store(struct path *path, u64 address, u64 value)
{
	size_t index = store_index(path, address);
	if (index == MOST_STORES)
		return;
	path->stores[index].address = address;
	path->stores[index].value = value;
	path->store_count = MAX(path->store_count, index + 1);
}

static u64 load(struct search *search, const struct path *path, u64 address)
{
	size_t index = store_index(path, address);
	u64 value = 0;
	if (index < path->store_count)
		return path->stores[index].value;
	walk_read(search->walk, address, &value);
	return value;
}

static u64 plus(u64 value, s64 constant)
{
	return value ? value + (u64)constant : 0;
}

static u64 pop(struct search *search, struct path *path)
{
	u64 sp = path->values[RSP];
	path->values[RSP] = plus(sp, 8);
	return load(search, path, sp);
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
	if ((opcode & ~7) == 0x50 || opcode == 0x68 || opcode == 0x6a || opcode == 0x9c ||
	    (opcode == 0xff && (at->reg & 7) == 6)) { /* push */
		u64 value = (opcode & ~7) == 0x50 ? values[at->opcode_register] : 0;
		values[RSP] = plus(values[RSP], -8);
		store(path, values[RSP], value);
	} else if ((opcode & ~7) == 0x58) {
		u64 value = pop(search, path);
		values[at->opcode_register] = value;
		path->is_throwing = at->opcode_register == RDX;
	} else if (opcode == 0x9d || opcode == 0x8f) { /* popf, pop to memory */
		pop(search, path);
	} else if (opcode == 0xc9) { /* leave */
		values[RSP] = values[RBP];
		values[RBP] = pop(search, path);
		path->has_left_frame = true;
	} else if (!at->is_wide) {
		return;
	} else if (opcode == 0x8b) {
		values[at->reg] =
			is_direct ? values[at->base] : load(search, path, frame_operand(path, at));
	} else if (opcode == 0x89 && is_direct) {
		values[at->base] = values[at->reg];
	} else if (opcode == 0x89 && at->base == RSP &&
		   (at->reg == RBP || at->reg == RAX || at->reg == R13)) {
		store(path, frame_operand(path, at), values[at->reg]);
	} else if (opcode == 0x8d) { /* lea */
		values[at->reg] = frame_operand(path, at);
	} else if ((opcode == 0x81 || opcode == 0x83) && is_direct) {
		run_arithmetic(path, at);
	} else if (opcode == 0x03 || opcode == 0x2b) { /* add or subtract a variable */
		values[at->reg] = 0;
	}
}

static void offer(struct search *search, enum exit_kind kind, struct caller caller)
{
	if (kind > search->found && caller.pc && caller.sp >= walk_sp(search->walk)) {
		search->found = kind;
		*search->caller = caller;
	}
}

/* The return address is on top. Code that leads into the interpreter has the caller's sp in r13. */
static void offer_top(struct search *search, const struct path *path, enum exit_kind kind,
		      bool enters_interpreter)
{
	u64 sp = path->values[RSP];
	offer(search, kind,
	      (struct caller){ load(search, path, sp),
			       enters_interpreter ? path->values[R13] : plus(sp, 8),
			       path->values[RBP] });
}

static void offer_whole_frame(struct search *search, const struct path *path)
{
	u64 sp = plus(path->values[RSP], search->route->blob->frame_size);
	bool was_whole = path->values[RSP] == walk_sp(search->walk) &&
			 store_index(path, sp - 16) == path->store_count;
	offer(search, was_whole ? EXIT_OF_WHOLE_FRAME : EXIT_BY_RETURN,
	      (struct caller){ load(search, path, sp - 8), sp, load(search, path, sp - 16) });
}

static void run_return(struct search *search, struct path *path)
{
	const struct blob *blob = search->route->blob;
	u64 sp = walk_sp(search->walk);
	if (blob->kind == BLOB_METHOD && blob->frame_size >= 16 &&
	    path->values[RSP] + 8 == sp + blob->frame_size) {
		path->values[RSP] = sp;
		offer_whole_frame(search, path);
	} else if (blob->kind != BLOB_INTERPRETER) {
		offer_top(search, path, EXIT_BY_RETURN, false);
	}
}

static void run_indirect_jump(struct search *search, const struct path *path,
			      const struct x86_instruction *at)
{
	const struct blob *blob = search->route->blob;
	if (blob->kind == BLOB_ADAPTER && at->base == R11) {
		/* Into compiled code, from a caller that is found by its rbp alone. */
		offer(search, EXIT_BY_RETURN,
		      (struct caller){ load(search, path, path->values[RSP]), walk_sp(search->walk),
				       path->values[RBP] });
	} else if (blob->kind == BLOB_ADAPTER) {
		offer_top(search, path, EXIT_BY_RETURN, true);
	} else if (blob->kind == BLOB_INTERPRETER) {
		/* It returns by a jump to a register, and dispatches through memory. */
		if (at->mode == 3 && !path->has_left_frame && !search->route->frame_start)
			offer(search, EXIT_BY_RETURN,
			      (struct caller){ path->values[at->base], path->values[RSP],
					       path->values[RBP] });
	} else if (blob->kind == BLOB_STUB && at->mode == 3 && path->is_throwing) {
		offer(search, EXIT_BY_JUMP,
		      (struct caller){ path->values[RDX], path->values[RSP], path->values[RBP] });
	} else if (blob->kind != BLOB_METHOD || blob->frame_size < 16) {
		/* In the body of a method it is a switch. */
		offer_top(search, path, EXIT_BY_JUMP, false);
	}
}

static void branch(struct search *search, const struct path *path, u64 target)
{
	if (target < search->route->start || target >= search->route->end) {
		if (search->route->blob->kind != BLOB_INTERPRETER)
			offer_top(search, path, EXIT_BY_JUMP, false);
		return;
	}
	for (size_t i = 0; i < search->branch_count; i++)
		if (search->branches[i] == target)
			return;
	if (search->branch_count == MOST_BRANCHES)
		return;
	search->branches[search->branch_count++] = target;
	search->waiting_count -= search->waiting_count == MOST_WAITING;
	search->waiting[search->waiting_count] = *path;
	search->waiting[search->waiting_count++].pc = target;
}

/* Runs one instruction. False where the path ends. */
static bool advance(struct search *search, struct path *path)
{
	const struct route *route = search->route;
	const struct blob *blob = route->blob;
	if (path->pc == route->frame_start) {
		pop(search, path); /* the caller's rbp, which the register still holds */
		offer_top(search, path, EXIT_BY_RETURN, true);
		return false;
	}
	if (blob->kind == BLOB_METHOD && path->pc == blob->frame_complete &&
	    blob->frame_size >= 16) {
		offer_whole_frame(search, path);
		return false;
	}
	struct x86_instruction at;
	if (path->pc >= route->end ||
	    !x86_decode(read_window(route->memory, path->pc, search->walk->time), &at))
		return false;
	path->pc += at.length;
	u8 group = at.opcode == 0xff ? at.reg & 7 : 0;
	bool is_jump = at.opcode == 0xe9 || at.opcode == 0xeb;
	if (is_jump || (at.opcode & ~15) == 0x70 || (at.opcode & ~15) == 0x0f80) {
		branch(search, path, path->pc + (u64)at.immediate);
		return !is_jump;
	}
	if (at.opcode == 0xe8 || group == 2) { /* call */
		path->values[RAX] = 0;
		if (!pc_is_recorded(blob, path->pc))
			return true;
		offer_whole_frame(search, path);
	} else if (at.opcode == 0xc3) {
		run_return(search, path);
	} else if (group == 4) {
		run_indirect_jump(search, path, &at);
	} else if (at.opcode != 0xf4 && at.opcode != 0xcc && at.opcode != 0x0f0b) { /* traps */
		u64 sp = path->values[RSP];
		run_data(search, path, &at);
		path->steps_at_sp = path->values[RSP] == sp ? path->steps_at_sp + 1 : 0;
		if (path->steps_at_sp == STEPS_TO_SETTLE)
			search->settled_sp = MAX(search->settled_sp, sp);
		return true;
	}
	return false;
}

enum exit_kind machine_follow(struct walk *walk, const struct route *route, struct caller *caller)
{
	static const u8 dwarf_numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };
	struct path path = { .pc = walk_pc(walk) };
	for (size_t i = 0; i < REGISTER_COUNT; i++)
		if (walk->registers.known >> dwarf_numbers[i] & 1)
			path.values[i] = walk->registers.values[dwarf_numbers[i]];
	/* Its arrays are large, and are filled before they are read. */
	struct search search;
	search.walk = walk;
	search.route = route;
	search.waiting_count = search.branch_count = 0;
	search.settled_sp = 0;
	search.found = EXIT_NOT_FOUND;
	search.caller = caller;
	int steps = route->blob->kind == BLOB_METHOD	  ? STEPS_IN_METHOD :
		    route->blob->kind == BLOB_INTERPRETER ? STEPS_IN_INTERPRETER :
							    STEPS_IN_STUB;
	/* rbp may hold anything, so a read past the copy says nothing of the stack's depth. */
	bool ran_off_copy = walk->ran_off_copy;
	while (steps-- && search.found < EXIT_BY_RETURN) {
		if (advance(&search, &path))
			continue;
		if (!search.waiting_count)
			break;
		path = search.waiting[--search.waiting_count];
	}
	if (!search.found && route->blob->kind == BLOB_METHOD &&
	    search.settled_sp > walk_sp(walk)) {
		path = (struct path){ .values[RSP] = search.settled_sp };
		offer_whole_frame(&search, &path);
	}
	walk->ran_off_copy = ran_off_copy;
	return search.found;
}
