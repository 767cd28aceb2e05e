#include "runtime/jit/frames.h"

#include "arch/x86_decode.h"
#include "os/remote.h"
#include "unwind/processor.h"
#include "unwind/unwinder.h"
#include "unwind/x86_frameless.h"

#define CODE_WINDOW 192
#define ENDBR_SIZE 4
#define V8_PROLOGUE_CALL_END 32
#define LONGEST_HOST_PROLOGUE 128
#define MOST_HOST_PADDING 16

enum frame_state { FRAME_UNSURE, FRAME_IN_PLACE, FRAME_ABSENT };

static bool is_return_address(const struct walk *walk, u64 pc)
{
	if (walk->arch == &arch_x86_64)
		return x86_is_return_address(walk, pc);
	return space_find(walk->space, pc - 1);
}

/* Returns through the address at sp + `distance`. Nothing is changed if that is none. */
static bool return_from(struct walk *walk, u64 distance, u64 fp)
{
	u64 slot = walk_sp(walk) + distance;
	u64 pc;
	if (!walk_read(walk, slot, &pc) || !is_return_address(walk, pc))
		return false;
	walk_return(walk, pc, slot + walk->arch->word_size, fp);
	return true;
}

/* Whether it is `mov rbp, rsp` or `lea rbp, [rsp + N]`, which ends a prologue. */
static bool sets_frame_pointer(const struct x86_instruction *instruction)
{
	if (x86_written_register(instruction) != X86_RBP)
		return false;
	if (instruction->opcode == 0x89)
		return instruction->reg == X86_RSP;
	return instruction->base == X86_RSP && !instruction->has_index &&
	       instruction->opcode == (instruction->mode == 3 ? 0x8b : 0x8d);
}

/* Adds what the instruction does to sp. False if that is not a constant. */
static bool track_sp(const struct x86_instruction *instruction, s64 *moved)
{
	u16 opcode = instruction->opcode;
	if (x86_is_push(instruction))
		*moved -= 8;
	else if (x86_is_pop(instruction))
		*moved += 8;
	else if (x86_written_register(instruction) != X86_RSP)
		return true;
	else if ((opcode == 0x81 || opcode == 0x83) && instruction->reg % 5 == 0)
		*moved += instruction->reg ? -instruction->immediate : instruction->immediate;
	else
		return false;
	return true;
}

/* A call or `pop rbp` or `leave`, none of which can come without a frame. */
static bool needs_frame(const struct x86_instruction *instruction)
{
	u16 opcode = instruction->opcode;
	return x86_control_of(instruction) == X86_CALL || opcode == 0xc9 ||
	       (opcode == 0x5d && instruction->opcode_register == X86_RBP);
}

/*
 * Reads on from the pc. Code that comes to the end of a prologue, or to a return, before anything
 * that needs a frame has none now; `distance` is then from sp to the return address.
 */
static enum frame_state read_ahead(struct bytes code, s64 *distance)
{
	*distance = 0;
	struct x86_instruction instruction;
	for (u64 at = 0;
	     at < code.size &&
	     x86_decode((struct bytes){ code.data + at, code.size - at }, &instruction);) {
		u16 opcode = instruction.opcode;
		enum x86_control control = x86_control_of(&instruction);
		bool is_jump = control == X86_JUMP;
		if (control == X86_RETURN || opcode == 0xc2)
			return FRAME_ABSENT;
		if (sets_frame_pointer(&instruction)) {
			*distance += 8 + (opcode == 0x8d ? instruction.displacement : 0);
			return FRAME_ABSENT;
		}
		if (needs_frame(&instruction) || !track_sp(&instruction, distance))
			return FRAME_IN_PLACE;
		if ((is_jump && instruction.immediate < 0) || control == X86_TRAP ||
		    control == X86_INDIRECT_JUMP)
			break;
		at += instruction.length + (is_jump ? instruction.immediate : 0);
	}
	return FRAME_UNSURE;
}

/* Empty if the process cannot be read. */
static struct bytes code_at_pc(const struct walk *walk, struct code_range code,
			       u8 window[CODE_WINDOW])
{
	u64 pc = walk_pc(walk);
	size_t wanted = code.size ? MIN(code.start + code.size - pc, CODE_WINDOW) : CODE_WINDOW;
	bool is_read = remote_read(&(struct remote){ walk->pid }, pc, window, wanted);
	return (struct bytes){ window, is_read ? wanted : 0 };
}

/* For a leaf. True if it has no frame at the moment, and has been stepped without one. */
static bool step_frameless(struct walk *walk, struct code_range code, bool is_live)
{
	const struct arch *arch = walk->arch;
	u64 pc = walk_pc(walk);
	u64 fp = walk_fp(walk);
	if (arch->link != NO_REGISTER) {
		if (pc != code.start || !(walk->registers.known >> arch->link & 1))
			return false;
		walk_return(walk, walk->registers.values[arch->link], walk_sp(walk), fp);
		return true;
	}
	if (pc == code.start)
		return return_from(walk, 0, fp);
	u8 window[CODE_WINDOW];
	struct bytes ahead = is_live ? code_at_pc(walk, code, window) : (struct bytes){ window, 0 };
	struct rule rule;
	if (x86_argument_drop_rule(ahead, &rule))
		return x86_step_frameless(walk, rule);
	s64 distance;
	enum frame_state state = read_ahead(ahead, &distance);
	if (state != FRAME_UNSURE)
		return state == FRAME_ABSENT && distance >= 0 && return_from(walk, distance, fp);
	/* Without the code: on the last byte, which is `ret`, or just after `push rbp`. */
	u64 top;
	if (pc == code.start + code.size - 1)
		return return_from(walk, 0, fp);
	return walk_read(walk, walk_sp(walk), &top) && top == fp && return_from(walk, 8, fp);
}

enum step jit_step_frame(struct walk *walk, struct code_range code, bool is_live)
{
	if (walk->pc_is_exact && step_frameless(walk, code, is_live))
		return STEP_TO_CALLER;
	/* 32-bit ARM has several layouts of frame record. */
	enum step step = walk->arch == &arch_armv7 ? processor_armv7.step_frame_pointer(walk) :
						     walk_step_frame_pointer(walk);
	if (step == STEP_TO_CALLER)
		return is_return_address(walk, walk_pc(walk)) ? STEP_TO_CALLER : STEP_FAILED;
	return STEP_FAILED;
}

bool jit_step_before_prologue(struct walk *walk, struct code_range code)
{
	return walk->arch == &arch_x86_64 && !walk->pc_is_exact &&
	       walk_pc(walk) - code.start <= V8_PROLOGUE_CALL_END &&
	       return_from(walk, 0, walk_fp(walk));
}

/*
 *   sub $8, %rsp; call *%rcx; add $8, %rsp; ret       or
 *   push %rbp; mov %rsp, %rbp; call *%rcx; pop %rbp; ret
 *
 * Either may begin with endbr64. They are 11 and 8 bytes long without it.
 */
enum step jit_step_trampoline(struct walk *walk, struct code_range code)
{
	if (walk->arch != &arch_x86_64)
		return jit_step_frame(walk, code, false);
	u64 offset = walk_pc(walk) - code.start;
	u64 first = code.size == 8 + ENDBR_SIZE || code.size == 11 + ENDBR_SIZE ? ENDBR_SIZE : 0;
	bool has_word = !walk->pc_is_exact || (offset > first && offset < code.size - 1);
	u64 fp = walk_fp(walk);
	if (has_word && fp == walk_sp(walk) && !walk_read(walk, fp, &fp))
		return STEP_FAILED;
	return return_from(walk, has_word ? 8 : 0, fp) ? STEP_TO_CALLER : STEP_FAILED;
}

struct host_function jit_find_php_interpreter(const struct arch *arch, struct image *image)
{
	struct host_function host = { image };
	u64 start;
	u64 address;
	if (arch != &arch_x86_64 || !image_find_symbol(image, "execute_ex", &start, &address))
		return host;
	for (u64 offset = start; offset < start + LONGEST_HOST_PROLOGUE; offset++) {
		struct rule rule = rule_compute(arch, image, offset, false);
		if (rule.kind == RULE_OFFSETS && rule.cfa_register == arch->sp &&
		    rule.cfa_offset > host.frame_size) {
			host.offset = offset;
			host.frame_size = rule.cfa_offset;
		}
	}
	return host;
}

/* Some builds keep a little stack of their own below the interpreter's frame. */
enum step jit_step_into_host(struct walk *walk, const struct host_function *host)
{
	const struct mapping *home = space_find_image(walk->space, host->image);
	for (u64 padding = 0; home && host->offset && padding <= MOST_HOST_PADDING; padding += 16) {
		u64 sp = walk_sp(walk) + padding;
		u64 pc;
		if (!walk_read(walk, sp + host->frame_size - 8, &pc))
			return STEP_FAILED;
		if (mapping_is_native(space_find(walk->space, pc)) && is_return_address(walk, pc)) {
			walk_return(walk, home->bias + host->offset + 1, sp, walk_fp(walk));
			return STEP_TO_CALLER;
		}
	}
	return STEP_NOT_MINE;
}
