/* What the unwinder says about a frame, and a profile keeps. */
#pragma once

/* .sear files store these numbers. */
enum code_kind {
	CODE_NATIVE = 0,
	CODE_KERNEL = 1,
	CODE_JIT = 2,
	CODE_INTERPRETED = 3,
	CODE_GUEST = 4,
	CODE_TRUNCATED =
		5, /* the root "[truncated]": offset is the reason, image where it stopped */
	CODE_KIND_COUNT,
};

/* .sear files store these numbers. */
enum truncation {
	TRUNCATED_COPY_FULL = 0, /* the stack is deeper than the copy */
	TRUNCATED_COPY_SHORT = 1, /* the kernel's copy stopped early, at an untouched page */
	TRUNCATED_NO_TABLES = 2, /* code with neither unwind tables nor frame pointers */
	TRUNCATED_NO_FILE = 3,
	TRUNCATED_NO_MAPPING = 4,
	TRUNCATED_BAD_FRAME = 5,
	TRUNCATED_CHAIN = 6, /* the kernel's frame-pointer chain ended early */
	TRUNCATED_RUNTIME = 7, /* a runtime's frame could not be stepped */
	TRUNCATED_NO_REGISTERS = 8,
	TRUNCATED_BRANCHES = 9, /* the processor's stack of calls (LBR) holds only the newest */
	TRUNCATED_NOT_SAMPLED =
		10, /* time that --wall or --off-cpu counted, but has no stack for */
	TRUNCATION_COUNT,
};
