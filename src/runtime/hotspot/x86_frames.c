/* HotSpot's frames on x86-64. */
#include "arch/x86_decode.h"
#include "runtime/hotspot/machine.h"
#include "unwind/unwinder.h"
#include "unwind/x86_flow.h"

/* By DWARF number. */
#define METHOD_REGISTER 3
#define R13 13 /* the caller's sp at a method's entry, and then the bytecode pointer */

/* An interpreted frame, in words below rbp. JDK 9 put the class's mirror after the method. */
enum { SLOT_CALLER_SP = 1, SLOT_METHOD = 3, SLOT_POOL_CACHE = 6, SLOT_BYTECODE = 8 };

#define LONGEST_CALL 7

/* push rax (the return address); push rbp; mov rbp, rsp */
static const u8 frame_push[] = { 0x50, 0x55, 0x48, 0x8b, 0xec };

bool machine_is_known(const struct arch *arch)
{
	return arch == &arch_x86_64;
}

static u64 register_value(const struct walk *walk, u8 number)
{
	return walk->registers.known >> number & 1 ? walk->registers.values[number] : 0;
}

static bool leave_at(struct walk *walk, u64 sp, struct caller *caller)
{
	caller->sp = sp;
	return sp >= walk_sp(walk) + 16 && sp % 8 == 0 && walk_read(walk, sp - 8, &caller->pc) &&
	       walk_read(walk, sp - 16, &caller->fp);
}

bool machine_leave_frame(struct walk *walk, u32 frame_size, struct caller *caller)
{
	return leave_at(walk, walk_sp(walk) + frame_size, caller);
}

bool machine_leave_by_frame_pointer(struct walk *walk, struct caller *caller)
{
	return leave_at(walk, walk_fp(walk) + 16, caller);
}

/* A slot that has not been pushed yet is still in its register. */
static u64 slot_or(struct walk *walk, u64 slot, u64 otherwise)
{
	walk_read(walk, walk_fp(walk) - 8 * slot, &otherwise);
	return otherwise;
}

bool machine_read_interpreted(struct walk *walk, u32 version, struct interpreted_frame *frame,
			      struct caller *caller)
{
	if (!machine_leave_by_frame_pointer(walk, caller))
		return false;
	u64 without_mirror = version < 9;
	*frame = (struct interpreted_frame){
		.method = slot_or(walk, SLOT_METHOD, machine_entered_method(walk)),
		.is_whole = walk_fp(walk) - walk_sp(walk) >= 8 * (SLOT_BYTECODE - without_mirror),
		.pool_cache = slot_or(walk, SLOT_POOL_CACHE - without_mirror, 0),
		.saved_bytecode = slot_or(walk, SLOT_BYTECODE - without_mirror, 0),
		.live_bytecode = register_value(walk, R13),
	};
	/* The callee's locals, and an adapter's arguments, lie between the two frames. */
	caller->sp = slot_or(walk, SLOT_CALLER_SP, register_value(walk, R13));
	return caller->sp > walk_fp(walk);
}

u64 machine_entered_method(const struct walk *walk)
{
	return register_value(walk, METHOD_REGISTER);
}

u64 machine_find_frame_start(struct jvm_memory *memory, u64 start, u32 size)
{
	AUTO_FREE u8 *code = allocate(size);
	if (!remote_read(&memory->remote, start, code, size))
		return 0;
	const u8 *found = memmem(code, size, frame_push, sizeof frame_push);
	return found ? start + (found - code) + 2 : 0;
}

bool machine_sets_frame_pointer(struct jvm_memory *memory, u64 entry, u64 time)
{
	struct bytes code = read_window(memory, entry, time);
	return code.size >= sizeof frame_push &&
	       memcmp(code.data, frame_push + 1, sizeof frame_push - 1) == 0;
}

bool machine_follows_call(struct jvm_memory *memory, const struct walk *walk, u64 pc)
{
	const struct mapping *mapping = space_find(walk->space, pc - 1);
	if (mapping_is_native(mapping) && image_tables(mapping->image))
		return x86_follows_call(mapping->image, pc - mapping->bias);
	struct bytes code = read_window(memory, pc - LONGEST_CALL, walk->time);
	for (u8 length = 2; mapping && code.size >= LONGEST_CALL && length <= LONGEST_CALL;
	     length++) {
		struct x86_instruction call;
		if (x86_decode((struct bytes){ code.data + LONGEST_CALL - length, length },
			       &call) &&
		    call.length == length &&
		    (call.opcode == 0xe8 || (call.opcode == 0xff && (call.reg & 7) == 2)))
			return true;
	}
	return false;
}
