/* Follows every way through 32-bit ARM code from one address, those with the fewest calls first. */
#pragma once

#include "base/hash.h"
#include "unwind/arm_state.h"

struct arm_path {
	struct arm_state state;
	u32 address; /* of the next instruction */
	u32 calls;
	u16 conditions; /* a bit for each that the path has taken to be true */
	u8 it_state;
	bool has_freed; /* sp has risen since the last call */
};

enum arm_stop {
	ARM_NO_MORE_PATHS,
	ARM_AT_GOAL,
	ARM_AFTER_CALL, /* the path ends here unless arm_search_pass_call() is called */
	ARM_AT_EXIT, /* a return, or a jump to somewhere unknown: the state's pc has its target */
};

struct arm_search {
	const struct arm_code *code;
	u32 goal; /* 0: none */
	u32 budget; /* instructions */
	VECTOR(struct arm_path) pending;
	struct id_map seen;
	/* Where arm_search_next() stopped, and the instruction that brought it there. */
	struct arm_path path;
	struct arm_instruction last;
	/* What r7 and r11 held when some path moved sp by an unknown amount. */
	struct arm_value frame_pointers[2];
};

void arm_search_init(struct arm_search *search, const struct arm_code *code, u32 address,
		     u8 it_state);
void arm_search_deinit(struct arm_search *search);
enum arm_stop arm_search_next(struct arm_search *search);
void arm_search_pass_call(struct arm_search *search);

#define AUTO_ARM_SEARCH CLEANUP(arm_search_deinit)
