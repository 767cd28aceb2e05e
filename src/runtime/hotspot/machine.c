/* What HotSpot's frames have in common: each ends in the caller's fp and the return address. */
#include "runtime/hotspot/machine.h"

#include "runtime/hotspot/jvm.h"
#include "unwind/processor.h"
#include "unwind/unwinder.h"

/* In words below an interpreted frame's fp. JDK 9 put the class's mirror after the method. */
enum { SLOT_CALLER_SP = 1, SLOT_METHOD = 3, SLOT_POOL_CACHE_OF_JDK_8 = 5 };

#define LONGEST_CALL 8

const struct machine *machine_of(const struct arch *arch)
{
	if (arch == &arch_x86_64)
		return &machine_x86_64;
	return arch == &arch_arm64 ? &machine_arm64 : NULL;
}

static bool leave_at(struct walk *walk, u64 sp, struct caller *caller)
{
	caller->sp = sp;
	if (sp < walk_sp(walk) + 16 || sp % 8 || !walk_read(walk, sp - 8, &caller->pc))
		return false;
	caller->pc &= walk->code_mask;
	return walk_read(walk, sp - 16, &caller->fp);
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

bool machine_read_interpreted(const struct jvm *jvm, struct walk *walk,
			      struct interpreted_frame *frame, struct caller *caller)
{
	const struct machine *machine = jvm->machine;
	if (!machine_leave_by_frame_pointer(walk, caller))
		return false;
	u64 pool_cache =
		jvm->layout.version < 9 ? SLOT_POOL_CACHE_OF_JDK_8 : machine->pool_cache_slot;
	*frame = (struct interpreted_frame){
		.method =
			slot_or(walk, SLOT_METHOD, register_value(walk, machine->method_register)),
		.is_whole = walk_fp(walk) - walk_sp(walk) >= 8 * (pool_cache + 2),
		.pool_cache = slot_or(walk, pool_cache, 0),
		.saved_bytecode = slot_or(walk, pool_cache + 2, 0),
		.live_bytecode = register_value(walk, machine->bytecode_register),
	};
	/* The callee's locals, and an adapter's arguments, lie between the two frames. */
	caller->sp = slot_or(walk, SLOT_CALLER_SP, 0);
	return machine->check_interpreted(walk, frame, caller);
}

bool machine_follows_call(struct jvm *jvm, const struct walk *walk, u64 pc)
{
	const struct mapping *mapping = space_find(walk->space, pc - 1);
	if (mapping_is_native(mapping) && image_tables(mapping->image))
		return processor_of(walk->arch)->follows_call(mapping->image, pc - mapping->bias);
	struct bytes code = read_window(&jvm->memory, pc - LONGEST_CALL, walk->time);
	s64 distance;
	return mapping && code.size >= LONGEST_CALL &&
	       jvm->machine->ends_in_call((struct bytes){ code.data, LONGEST_CALL }, &distance);
}
