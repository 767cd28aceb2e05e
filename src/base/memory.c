#include "base/memory.h"

#include <stdio.h>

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

void *allocate(size_t size)
{
	return checked(malloc(size ? size : 1));
}

void *allocate_zeroed(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size ? size : 1));
}

void *reallocate(void *memory, size_t count, size_t size)
{
	size_t total;
	if (__builtin_mul_overflow(count, size, &total))
		memory_exhausted();
	return checked(realloc(memory, total ? total : 1));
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
