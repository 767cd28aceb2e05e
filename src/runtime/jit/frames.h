/* Stepping out of generated code, which has no unwind tables. The caller adds the frame. */
#pragma once

#include "unwind/walk.h"

/* `start` and `size` are 0 for code that nothing has announced. */
struct code_range {
	u64 start, size;
};

/* By the frame pointer, except where the code has not yet set it up or has already put it back. */
enum step jit_step_frame(struct walk *walk, struct code_range code, bool is_live);
/*
 * V8's baseline code begins by calling a builtin to set up its frame. True if the walk came from
 * there before that was done, and has now stepped out.
 */
bool jit_step_before_prologue(struct walk *walk, struct code_range code);
/* CPython's trampolines keep a frame pointer only in some versions. */
enum step jit_step_trampoline(struct walk *walk, struct code_range code);

/* A place in the body of a native function that jumps to generated code instead of calling it. */
struct host_function {
	struct image *image;
	u64 offset; /* 0 if it was not found */
	s32 frame_size; /* with the return address */
};

/* PHP's execute_ex. It reads the image's tables, so it is for workers. */
struct host_function jit_find_php_interpreter(const struct arch *arch, struct image *image);
/* Goes on in the host function, whose frame the code shares. STEP_NOT_MINE if it does not. */
enum step jit_step_into_host(struct walk *walk, const struct host_function *host);
