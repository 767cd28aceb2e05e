/*
 * The buffer for all output. With a descriptor it writes itself out as it fills; without one
 * (OUTPUT_IN_MEMORY) it grows. The first failed write is kept and reported by output_flush().
 */
#pragma once

#include "base/error.h"

struct output {
	char *data;
	size_t size;
	size_t capacity;
	u64 written; /* bytes that have left the buffer */
	int fd;
	int failure; /* errno */
	const char *name; /* for the error message */
};

#define OUTPUT_IN_MEMORY ((struct output){ .fd = -1 })
#define AUTO_OUTPUT CLEANUP(output_deinit)

static inline struct output output_to(int fd, const char *name)
{
	return (struct output){ .fd = fd, .name = name };
}

/* Neither flushes nor closes. */
/* It is called before each write to standard output. */
void output_before_standard(void (*hook)(void));
void output_deinit(struct output *output);
MUST_USE struct error *output_flush(struct output *output);
/* The contents so far, NUL-terminated and valid until the next write. */
const char *output_contents(struct output *output);
void output_make_room(struct output *output, size_t size);

/* Room for `size` bytes; the caller adds what it used to `output->size`. */
static inline char *output_reserve(struct output *output, size_t size)
{
	if (UNLIKELY(size >= output->capacity - output->size))
		output_make_room(output, size);
	return output->data + output->size;
}

static inline void output_bytes(struct output *output, const void *data, size_t size)
{
	if (size)
		memcpy(output_reserve(output, size), data, size);
	output->size += size;
}

static inline void output_char(struct output *output, char character)
{
	*output_reserve(output, 1) = character;
	output->size++;
}

static inline void output_text(struct output *output, const char *text)
{
	output_bytes(output, text, strlen(text));
}

/* Nothing when `count` is negative. */
void output_repeat(struct output *output, char character, s64 count);
PRINTF_LIKE(2, 3) void output_format(struct output *output, const char *format, ...);
/* Right-aligned in `width` columns. */
void output_decimal(struct output *output, u64 value, int width);
void output_hex(struct output *output, u64 value, int width);

static inline void output_u16(struct output *output, u16 value)
{
	output_bytes(output, &value, sizeof value);
}

static inline void output_u32(struct output *output, u32 value)
{
	output_bytes(output, &value, sizeof value);
}

static inline void output_u64(struct output *output, u64 value)
{
	output_bytes(output, &value, sizeof value);
}

static inline void output_uleb(struct output *output, u64 value)
{
	u8 *start = (u8 *)output_reserve(output, 10);
	u8 *at = start;
	for (; value >= 0x80; value >>= 7)
		*at++ = value | 0x80;
	*at++ = value;
	output->size += at - start;
}

/* A signed number as a LEB128 with the sign in its lowest bit. */
static inline void output_zigzag(struct output *output, s64 value)
{
	output_uleb(output, (u64)value << 1 ^ (u64)(value >> 63));
}
