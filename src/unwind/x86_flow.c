/*
 * musl, hand-written assembly and code built with -fno-asynchronous-unwind-tables have no tables,
 * and mostly no frame pointers either. But the code that follows any address will itself undo the
 * frame before it returns. So each path from there is followed, adding up what it does to the stack
 * pointer, until one reaches a `ret`.
 *
 * A call that never returns lets a path fall into the next function. The ABI gives that away: the
 * stack is 16-byte aligned at a call and 8 bytes off at a `ret`, and such a path is not. Code that
 * is built small, like BusyBox, keeps no such alignment. If no path does, one is taken that at
 * least frees something after its last call, which a path through a whole other function would not.
 */
#include "unwind/x86_flow.h"

#include "arch/x86_decode.h"

#define MOST_INSTRUCTIONS 4000
#define MOST_BRANCHES 128

enum anchor { FROM_SP, FROM_FP, FROM_NOWHERE };

/* In terms of the registers at the first instruction. */
struct value {
	enum anchor anchor;
	s64 offset;
};

struct path {
	u64 offset;
	struct value sp, fp;
	struct value fp_slot; /* where the frame pointer was last popped from */
	struct value pushed_fp; /* where the path itself pushed the frame pointer it began with */
	struct value sp_at_call;
	s64 highest_at_call; /* FROM_SP; INT64_MIN before the first call */
	bool is_misaligned;
};

struct search {
	struct image *image;
	struct path paths[MOST_BRANCHES];
	size_t count; /* paths are never removed, so that no branch is taken twice */
	unsigned budget;
	u64 goal; /* where a search from a function's start ends */
	bool has_arrived;
	bool is_incomplete; /* some path was given up, and might have returned */
};

static struct value moved(struct value value, s64 distance)
{
	return (struct value){ value.anchor, value.offset + distance };
}

static void add_path(struct search *search, struct path path, s64 distance)
{
	path.offset += distance;
	for (size_t i = 0; i < search->count; i++)
		if (search->paths[i].offset == path.offset)
			return;
	if (search->count < MOST_BRANCHES)
		search->paths[search->count++] = path;
	else
		search->is_incomplete = true;
}

static void pop_frame_pointer(struct path *path)
{
	if (path->sp.anchor == FROM_SP && path->pushed_fp.anchor == FROM_SP &&
	    path->sp.offset == path->pushed_fp.offset) {
		path->fp = (struct value){ FROM_FP, 0 };
	} else {
		path->fp_slot = path->sp;
		path->fp.anchor = FROM_NOWHERE;
	}
	path->sp.offset += 8;
}

static struct value register_value(const struct path *path, unsigned number)
{
	if (number == X86_RSP || number == X86_RBP)
		return number == X86_RSP ? path->sp : path->fp;
	return (struct value){ FROM_NOWHERE, 0 };
}

/* Moves and arithmetic whose target is the stack pointer or the frame pointer. */
static void track_write(struct path *path, const struct x86_instruction *instruction)
{
	u16 opcode = instruction->opcode;
	bool is_direct = instruction->mode == 3;
	bool is_immediate_group = opcode == 0x81 || opcode == 0x83;
	int target = x86_written_register(instruction);
	if (target != X86_RSP && target != X86_RBP)
		return;
	struct value value = { FROM_NOWHERE, 0 };
	if (is_immediate_group && (instruction->reg == 0 || instruction->reg == 5))
		value = moved(register_value(path, target),
			      instruction->reg ? -instruction->immediate : instruction->immediate);
	else if (opcode == 0x89)
		value = register_value(path, instruction->reg);
	else if (opcode == 0x8b && is_direct)
		value = register_value(path, instruction->base);
	else if (opcode == 0x8d && !instruction->has_index && instruction->mode != 0)
		value = moved(register_value(path, instruction->base), instruction->displacement);
	*(target == X86_RSP ? &path->sp : &path->fp) = value;
}

/* mov (%rbp), %rbp: V8's bytecode handlers restore it so, and move the stack pointer later. */
static bool unlinks_frame(const struct x86_instruction *instruction)
{
	return instruction->opcode == 0x8b && instruction->is_wide && instruction->reg == X86_RBP &&
	       instruction->mode == 1 && instruction->base == X86_RBP && !instruction->has_index &&
	       instruction->displacement == 0;
}

static bool is_unlinked(const struct path *path)
{
	return path->sp.anchor == FROM_SP && path->fp_slot.anchor == FROM_FP &&
	       path->fp_slot.offset == 0;
}

static void track_stack(struct path *path, const struct x86_instruction *instruction)
{
	u16 opcode = instruction->opcode;
	if (x86_is_push(instruction)) {
		path->sp.offset -= 8;
		if (opcode == 0x55 && instruction->opcode_register == X86_RBP &&
		    path->fp.anchor == FROM_FP && path->fp.offset == 0)
			path->pushed_fp = path->sp;
	} else if (opcode == 0x5d && instruction->opcode_register == X86_RBP) {
		pop_frame_pointer(path);
	} else if (x86_is_pop(instruction)) {
		path->sp.offset += 8;
	} else if (opcode == 0xc9) {
		path->sp = path->fp;
		pop_frame_pointer(path);
	} else if (unlinks_frame(instruction)) {
		struct value sp = path->sp;
		path->sp = path->fp;
		pop_frame_pointer(path);
		path->sp = sp;
	} else {
		track_write(path, instruction);
	}
}

/* True if the path came to a return, or to a jump through the GOT, which is a tail call. */
static bool follow(struct search *search, struct path *path)
{
	struct x86_instruction instruction;
	s64 earlier_sp = path->sp.offset;
	while (search->budget &&
	       x86_decode(image_bytes_at(search->image, path->offset), &instruction)) {
		search->has_arrived = path->offset == search->goal;
		if (search->has_arrived)
			return false;
		search->budget--;
		path->offset += instruction.length;
		enum x86_control control = x86_control_of(&instruction);
		/* An indirect jump is a tail call if the frame has just been taken down. */
		bool has_left = is_unlinked(path) && path->sp.offset > earlier_sp;
		earlier_sp = path->sp.offset;
		if (control == X86_INDIRECT_JUMP && !instruction.is_rip_relative && !has_left)
			break;
		if (control == X86_RETURN || control == X86_INDIRECT_JUMP)
			return true;
		if (control == X86_BRANCH || control == X86_JUMP)
			add_path(search, *path, instruction.immediate);
		if (control == X86_JUMP || control == X86_TRAP)
			return false;
		if (control != X86_CALL) {
			track_stack(path, &instruction);
			continue;
		}
		struct value before = path->sp_at_call;
		if (path->sp.anchor == FROM_SP) {
			path->is_misaligned |=
				before.anchor == FROM_SP && (before.offset - path->sp.offset) % 16;
			path->highest_at_call = MAX(path->highest_at_call, path->sp.offset);
		}
		path->sp_at_call = path->sp;
	}
	search->is_incomplete = true;
	return false;
}

static bool rule_at_return(struct path *path, struct rule *rule)
{
	const struct value sp = path->sp;
	const struct value call = path->sp_at_call;
	if (sp.anchor == FROM_NOWHERE || sp.offset < 0 || sp.offset > INT32_MAX / 2)
		return false;
	if (sp.anchor == FROM_SP && sp.offset <= path->highest_at_call)
		return false;
	if (call.anchor == FROM_SP && sp.anchor == FROM_SP)
		path->is_misaligned |= (sp.offset - call.offset) % 16 != 8;
	*rule = (struct rule){
		(s32)sp.offset + 8, -8,	 0, sp.anchor == FROM_SP ? arch_x86_64.sp : arch_x86_64.fp,
		RULE_OFFSETS,	    true
	};
	if (is_unlinked(path)) {
		*rule = (struct rule){ 16, -8, -16, arch_x86_64.fp, RULE_OFFSETS, true };
		return true;
	}
	/* A slot below today's stack pointer is one that the path itself pushed. */
	s64 fp_offset = path->fp_slot.offset - rule->cfa_offset;
	if (path->fp_slot.anchor == sp.anchor && fp_offset > INT16_MIN && fp_offset < 0 &&
	    (sp.anchor == FROM_FP || path->fp_slot.offset >= 0))
		rule->fp_offset = (s32)fp_offset;
	return true;
}

static bool starts_with(struct bytes code, const char *pattern, size_t size)
{
	return code.size >= size && memcmp(code.data, pattern, size) == 0;
}

/* mov $15, %rax; syscall */
static bool is_sigreturn(struct bytes code)
{
	return starts_with(code, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9) ||
	       starts_with(code, "\xb8\x0f\0\0\0\x0f\x05", 7);
}

/* What follows the call in a clone wrapper: a few moves, the exit system call, and hlt. */
static bool is_thread_start(struct image *image, u64 offset)
{
	struct x86_instruction instruction;
	for (unsigned count = 0; count < 5; count++, offset += instruction.length) {
		struct bytes code = image_bytes_at(image, offset);
		if (starts_with(code, "\x0f\x05\xf4", 3))
			return true;
		if (!x86_decode(code, &instruction) || instruction.opcode >= 0xc0 ||
		    x86_control_of(&instruction) == X86_BRANCH)
			break;
	}
	return false;
}

static void search_init(struct search *search, struct image *image, u64 offset, bool is_exact)
{
	*search = (struct search){
		.image = image, .budget = MOST_INSTRUCTIONS, .count = 1, .goal = UINT64_MAX
	};
	search->paths[0] = (struct path){
		.offset = offset,
		.sp = { FROM_SP, 0 },
		.fp = { FROM_FP, 0 },
		.fp_slot = { FROM_NOWHERE, 0 },
		.pushed_fp = { FROM_NOWHERE, 0 },
		.sp_at_call = { is_exact ? FROM_NOWHERE : FROM_SP, 0 },
		.highest_at_call = is_exact ? INT64_MIN : 0,
	};
}

struct rule x86_infer_rule(struct image *image, u64 offset, bool is_exact)
{
	if (is_sigreturn(image_bytes_at(image, offset)))
		return (struct rule){ .kind = RULE_SIGRETURN };
	if (!is_exact && is_thread_start(image, offset))
		return (struct rule){ .kind = RULE_OUTERMOST };
	struct search search;
	search_init(&search, image, offset, is_exact);
	struct rule second_best = { .kind = RULE_NEVER_RETURNS };
	for (size_t i = 0; i < search.count; i++) {
		struct path path = search.paths[i];
		struct rule rule;
		if (!follow(&search, &path) || !rule_at_return(&path, &rule))
			continue;
		if (!path.is_misaligned)
			return rule;
		if (second_best.kind != RULE_OFFSETS)
			second_best = rule;
	}
	if (second_best.kind != RULE_OFFSETS && search.is_incomplete)
		second_best.kind = RULE_NO_TABLES;
	return second_best;
}

bool x86_is_frameless_from_start(struct image *image, u64 offset, s32 *depth)
{
	u64 start;
	u64 size;
	if (!image_symbol_extent(image, offset, &start, &size))
		return false;
	struct search search;
	search_init(&search, image, start, true);
	search.goal = offset;
	for (size_t i = 0; i < search.count; i++) {
		struct path path = search.paths[i];
		if (path.offset - start >= size)
			continue;
		follow(&search, &path);
		if (!search.has_arrived)
			continue;
		*depth = (s32)-path.sp.offset;
		return path.sp.anchor == FROM_SP && *depth >= 0 && path.fp.anchor == FROM_FP &&
		       !path.fp.offset;
	}
	return false;
}

bool x86_runs_from_entry(struct image *image, u64 entry, u64 offset)
{
	struct x86_instruction instruction;
	for (u64 at = entry; x86_decode(image_bytes_at(image, at), &instruction);) {
		at += instruction.length;
		if (offset < at)
			return true;
		enum x86_control control = x86_control_of(&instruction);
		if (control != X86_ONWARD && control != X86_CALL && control != X86_BRANCH)
			break;
	}
	return false;
}

bool x86_follows_call(struct image *image, u64 offset)
{
	/* The call may be the first instruction of its segment. */
	for (u64 length = MIN(offset, X86_LONGEST_CALL); length; length--) {
		struct bytes code = image_bytes_at(image, offset - length);
		if (code.size >= length)
			return x86_ends_in_call((struct bytes){ code.data, length });
	}
	return false;
}
