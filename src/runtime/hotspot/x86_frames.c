/* HotSpot's frames on x86-64. */
#include "arch/x86_decode.h"
#include "runtime/hotspot/machine.h"

/* By DWARF number. */
#define RBX 3
#define R13 13 /* the caller's sp at a method's entry, and then the bytecode pointer */

#define DIRECT_CALL 0xe8
#define DIRECT_CALL_SIZE 5

/* push rax (the return address); push rbp; mov rbp, rsp */
static const u8 frame_push[] = { 0x50, 0x55, 0x48, 0x8b, 0xec };

static bool check_interpreted(const struct walk *walk, const struct interpreted_frame *frame,
			      struct caller *caller)
{
	if (walk_fp(walk) == walk_sp(walk))
		caller->sp = register_value(walk, R13);
	return caller->sp > walk_fp(walk);
}

static size_t find_frame_start(struct bytes code)
{
	const u8 *found = memmem(code.data, code.size, frame_push, sizeof frame_push);
	return found ? found - code.data + 2 : 0;
}

static bool sets_frame_pointer(struct bytes code)
{
	return code.size >= sizeof frame_push &&
	       memcmp(code.data, frame_push + 1, sizeof frame_push - 1) == 0;
}

static bool ends_in_call(struct bytes code, s64 *distance)
{
	const u8 *end = code.data + code.size;
	bool is_direct = code.size >= DIRECT_CALL_SIZE && end[-DIRECT_CALL_SIZE] == DIRECT_CALL;
	*distance = is_direct ? (s32)load_u32(end - 4) : 0;
	return x86_ends_in_call(code);
}

static const u8 dwarf_numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };

const struct machine machine_x86_64 = {
	.method_register = RBX,
	.bytecode_register = R13,
	.pool_cache_slot = 6,
	.check_interpreted = check_interpreted,
	.find_frame_start = find_frame_start,
	.sets_frame_pointer = sets_frame_pointer,
	.ends_in_call = ends_in_call,
	.register_count = ARRAY_SIZE(dwarf_numbers),
	.sp = 4,
	.dwarf_numbers = dwarf_numbers,
	.run = x86_run,
};
