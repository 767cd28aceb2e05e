/*
 * Allocation that never returns NULL: exhaustion goes to one handler, which does not return.
 * A size read from input must therefore be bounded before it gets here.
 */
#pragma once

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/types.h"

#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

void memory_on_exhaustion(void (*handler)(void));
_Noreturn void memory_exhausted(void);

/*
 * Trades some memory for speed from now on: page faults are a third of the time that reading a
 * recording takes. Call it before any thread starts.
 */
void memory_prefer_speed(void);

NEVER_NULL void *allocate(size_t size);
NEVER_NULL void *allocate_zeroed(size_t count, size_t size);
NEVER_NULL void *reallocate(void *memory, size_t count, size_t size);
NEVER_NULL void *duplicate(const void *memory, size_t size);
NEVER_NULL char *text_copy(const char *text);
NEVER_NULL char *text_copy_sized(const char *text, size_t length);
NEVER_NULL PRINTF_LIKE(1, 2) char *text_format(const char *format, ...);
NEVER_NULL PRINTF_LIKE(1, 0) char *text_vformat(const char *format, va_list arguments);

/* Zeroed. */
#define NEW(type) ((type *)allocate_zeroed(1, sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)allocate_zeroed(count, sizeof(type)))

static inline void free_indirect(void *pointer)
{
	free(*(void **)pointer);
}

#define AUTO_FREE CLEANUP(free_indirect)
