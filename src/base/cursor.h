/*
 * The checked reader for all bytes that come from outside. A read past the end gives zeros and
 * sets `failed`, which stays set, so a parser checks once after a run of reads.
 * Integers are little-endian, like every machine that sear runs on.
 */
#pragma once

#include <string.h>

#include "base/types.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "sear needs a little-endian host");

struct cursor {
	const u8 *at;
	const u8 *end;
	bool failed;
};

static inline struct cursor cursor_over(const void *data, size_t size)
{
	const u8 *start = data ? data : (const u8 *)"";
	return (struct cursor){ start, start + size, false };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return cursor->end - cursor->at;
}

static inline void cursor_fail(struct cursor *cursor)
{
	cursor->at = cursor->end;
	cursor->failed = true;
}

/* The next `size` bytes, or NULL. */
static inline const u8 *cursor_take(struct cursor *cursor, u64 size)
{
	if (UNLIKELY(size > cursor_left(cursor))) {
		cursor_fail(cursor);
		return NULL;
	}
	cursor->at += size;
	return cursor->at - size;
}

static inline const u8 *cursor_take_array(struct cursor *cursor, u64 count, size_t item_size)
{
	u64 size;
	return cursor_take(cursor,
			   __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

static inline struct bytes cursor_bytes(struct cursor *cursor, u64 size)
{
	const u8 *data = cursor_take(cursor, size);
	return (struct bytes){ data, data ? size : 0 };
}

/* A cursor over the next `size` bytes, which has failed if they are not all there. */
static inline struct cursor cursor_split(struct cursor *cursor, u64 size)
{
	struct bytes bytes = cursor_bytes(cursor, size);
	struct cursor part = cursor_over(bytes.data, bytes.size);
	part.failed = cursor->failed;
	return part;
}

/* A cursor from `offset` to the end of `bytes`. */
static inline struct cursor cursor_at(struct bytes bytes, u64 offset)
{
	struct cursor cursor = cursor_over(bytes.data, bytes.size);
	cursor_take(&cursor, offset);
	return cursor;
}

#define DEFINE_CURSOR_READ(type)                                    \
	static inline type load_##type(const void *unaligned)       \
	{                                                           \
		type value;                                         \
		memcpy(&value, unaligned, sizeof value);            \
		return value;                                       \
	}                                                           \
	static inline type cursor_##type(struct cursor *cursor)     \
	{                                                           \
		const u8 *data = cursor_take(cursor, sizeof(type)); \
		return data ? load_##type(data) : 0;                \
	}

DEFINE_CURSOR_READ(u8)
DEFINE_CURSOR_READ(u16)
DEFINE_CURSOR_READ(u32)
DEFINE_CURSOR_READ(u64)

static inline u64 cursor_uleb(struct cursor *cursor)
{
	u64 value = 0;
	for (unsigned shift = 0; shift < 70; shift += 7) {
		u8 byte = cursor_u8(cursor);
		value |= (u64)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return value;
	}
	cursor_fail(cursor);
	return 0;
}

static inline s64 cursor_sleb(struct cursor *cursor)
{
	const u8 *start = cursor->at;
	u64 value = cursor_uleb(cursor);
	size_t bits = (cursor->at - start) * 7;
	if (bits > 0 && bits < 64 && value >> (bits - 1))
		value |= UINT64_MAX << bits;
	return (s64)value;
}

/* The reverse of output_zigzag(). */
static inline s64 cursor_zigzag(struct cursor *cursor)
{
	u64 value = cursor_uleb(cursor);
	return (s64)(value >> 1 ^ -(value & 1));
}

/* A NUL-terminated string, or "" on failure. */
static inline const char *cursor_text(struct cursor *cursor)
{
	const u8 *nul = memchr(cursor->at, 0, cursor_left(cursor));
	if (!nul) {
		cursor_fail(cursor);
		return "";
	}
	const char *text = (const char *)cursor->at;
	cursor->at = nul + 1;
	return text;
}
