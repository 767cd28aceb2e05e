/* HotSpot's frames on arm64. */
#include "arch/arm64_decode.h"
#include "runtime/hotspot/machine.h"

#define PUSH_FRAME_RECORD 0xa9bf7bfd /* stp x29, x30, [sp, #-16]! */
#define FP_FROM_SP 0x910003fd /* mov x29, sp */

/*
 * A frame is filled in before fp points to it. It begins just below the arguments, so it overlaps
 * the unused part of an interpreted caller's, whose sp does not matter.
 */
static bool check_interpreted(const struct walk *walk, const struct interpreted_frame *frame,
			      struct caller *caller)
{
	caller->sp = MAX(caller->sp, walk_fp(walk) + 16);
	return frame->is_whole;
}

/* The caller's sp goes in last, beside a zero, some time after fp has been set. */
static size_t find_frame_start(struct bytes code)
{
	bool has_set_fp = false;
	for (size_t offset = 0; offset + 4 <= code.size; offset += 4) {
		struct arm64_instruction at = arm64_decode(load_u32(code.data + offset));
		if (at.base != ARM64_SP)
			continue;
		has_set_fp |= at.operation == ARM64_ADD && at.first == ARM64_FP && at.immediate;
		if (has_set_fp && at.operation == ARM64_STORE && at.first == ARM64_NONE &&
		    at.second != ARM64_NONE)
			return offset;
	}
	return 0;
}

/* The return address may be signed first. */
static bool sets_frame_pointer(struct bytes code)
{
	for (size_t offset = 0; offset <= 4 && offset + 8 <= code.size; offset += 4)
		if (load_u32(code.data + offset) == PUSH_FRAME_RECORD)
			return load_u32(code.data + offset + 4) == FP_FROM_SP;
	return false;
}

static bool ends_in_call(struct bytes code, s64 *distance)
{
	if (code.size < 4)
		return false;
	struct arm64_instruction at = arm64_decode(load_u32(code.data + code.size - 4));
	*distance = at.base == ARM64_NONE ? at.immediate - 4 : 0;
	return at.operation == ARM64_CALL;
}

const struct machine machine_arm64 = {
	.method_register = 12,
	.bytecode_register = 22,
	.pool_cache_slot = 7,
	.pushes_around_calls = true,
	.check_interpreted = check_interpreted,
	.find_frame_start = find_frame_start,
	.sets_frame_pointer = sets_frame_pointer,
	.ends_in_call = ends_in_call,
	.register_count = ARM64_SP + 1,
	.sp = ARM64_SP,
	.run = arm64_run,
};
