#include "base/memory.h"

#include <malloc.h>
#include <stdio.h>
#include <sys/mman.h>

#define HUGE_PAGE (2 * MIB)
#define SMALLEST_ON_HUGE_PAGES (128 * KIB)

static void (*exhaustion_handler)(void);

static bool uses_huge_pages;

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

void memory_prefer_speed(void)
{
	if (uses_huge_pages)
		return;
	uses_huge_pages = true;
	/* Tables grow by doubling, and one heap that is never trimmed reuses what they leave. */
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_TOP_PAD, 2 * HUGE_PAGE);
	mallopt(M_MMAP_THRESHOLD, 32 * MIB);
	mallopt(M_TRIM_THRESHOLD, 64 * MIB);
}

static void *placed(void *memory, size_t size)
{
	if (uses_huge_pages && memory && size >= SMALLEST_ON_HUGE_PAGES) {
		/* The advice still holds for what is mapped, where the rounded range is not. */
		size_t before = (uintptr_t)memory % HUGE_PAGE;
		madvise((char *)memory - before, align_up(before + size, HUGE_PAGE), MADV_HUGEPAGE);
	}
	return checked(memory);
}

void *allocate(size_t size)
{
	return placed(malloc(size ? size : 1), size);
}

void *allocate_zeroed(size_t count, size_t size)
{
	return placed(calloc(count ? count : 1, size ? size : 1), count * size);
}

void *reallocate(void *memory, size_t count, size_t size)
{
	size_t total;
	if (__builtin_mul_overflow(count, size, &total))
		memory_exhausted();
	return placed(realloc(memory, total ? total : 1), total);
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
