#include "base/memory.h"

#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/machine_memory.h"

#define HUGE_PAGE (2 * MIB)
#define LARGE_TABLE (12 * MIB)
#define LARGEST_RESERVED_HEAP (512 * MIB)

static void (*exhaustion_handler)(void);

void memory_on_exhaustion(void (*handler)(void))
{
	exhaustion_handler = handler;
}

void memory_exhausted(void)
{
	if (exhaustion_handler)
		exhaustion_handler();
	abort();
}

static void *checked(void *memory)
{
	if (!memory)
		memory_exhausted();
	return memory;
}

/* Large tables leave holes that later, larger ones do not fit, so their pages are given back. */
static void *checked_table(void *memory, size_t size)
{
	if (UNLIKELY(size >= LARGE_TABLE))
		malloc_trim(LARGEST_RESERVED_HEAP);
	return checked(memory);
}

/* Only address space: a page takes memory once it is touched. */
static size_t heap_to_reserve(void)
{
	u64 available = machine_memory();
	return MIN(available / 16, LARGEST_RESERVED_HEAP);
}

void memory_prefer_speed(void)
{
	static bool is_done;
	if (is_done)
		return;
	is_done = true;
	/* Tables grow by doubling, and one heap that is never trimmed reuses what they leave. */
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_THRESHOLD, 32 * MIB);
	mallopt(M_TRIM_THRESHOLD, INT_MAX);
	mallopt(M_TOP_PAD, (int)heap_to_reserve());
	char *start = sbrk(0);
	void *volatile trigger = malloc(MIB);
	free(trigger);
	mallopt(M_TOP_PAD, MIB);
	/* The first pages stay small, which is faster for a small recording. */
	char *end = sbrk(0);
	start += align_up((uintptr_t)start + MIB, HUGE_PAGE) - (uintptr_t)start;
	if (start < end)
		madvise(start, end - start, MADV_HUGEPAGE);
}

void *allocate(size_t size)
{
	return checked(malloc(size ? size : 1));
}

void *allocate_zeroed(size_t count, size_t size)
{
	return checked_table(calloc(count ? count : 1, size ? size : 1), count * size);
}

void *reallocate(void *memory, size_t count, size_t size)
{
	size_t total;
	if (__builtin_mul_overflow(count, size, &total))
		memory_exhausted();
	return checked_table(realloc(memory, total ? total : 1), total);
}

void *duplicate(const void *memory, size_t size)
{
	void *copy = allocate(size);
	if (size)
		memcpy(copy, memory, size);
	return copy;
}

char *text_copy(const char *text)
{
	return checked(strdup(text));
}

char *text_copy_sized(const char *text, size_t length)
{
	return checked(strndup(text, length));
}

char *text_vformat(const char *format, va_list arguments)
{
	char *text;
	if (vasprintf(&text, format, arguments) < 0)
		memory_exhausted();
	return text;
}

char *text_format(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *text = text_vformat(format, arguments);
	va_end(arguments);
	return text;
}
