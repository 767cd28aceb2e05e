/*
 * A static or a smaller sear is made from the same objects as any other. The linker is told to send
 * the calls of some functions here (--wrap), and drops whatever only the originals needed.
 *
 *   REPLACE(wcwidth);
 *   int replacement_wcwidth(wchar_t code) { ... }
 *
 * tools/choose_parts.py finds these in standalone/ for a static build, and in without/PART.c for
 * each part that is left out. Calls from within the original's own file are not replaced.
 */
#pragma once

/* Declares replacement_NAME and original_NAME, both of the function's type. */
#define REPLACE(function)                                                         \
	__typeof__(function) replacement_##function __asm__("__wrap_" #function), \
		original_##function __asm__("__real_" #function)

/* For a function whose caller copes with NULL, whatever its type. */
#define REPLACE_BY_NULL(function)                                        \
	void *replacement_##function(void) __asm__("__wrap_" #function); \
	void *replacement_##function(void)                               \
	{                                                                \
		return NULL;                                             \
	}                                                                \
	struct replacement
