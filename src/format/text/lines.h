/* The lines of a text file as UTF-8, however it was saved: CRLF or CR, a BOM, UTF-16 or UTF-32. */
#pragma once

#include "base/output.h"
#include "base/stream.h"
#include "base/string_pool.h"

/* Part of a line. */
struct slice {
	const char *start, *end;
};

struct text_encoding {
	u8 unit_size; /* 1, 2 or 4 */
	bool is_big_endian;
	char line_end;
};

struct line_reader {
	struct stream *stream;
	struct text_encoding encoding;
	struct slice unread;
	struct output decoded;
	size_t peeked; /* bytes of the stream that `unread` points into */
	u64 number; /* of the last line */
	u64 skipped;
	bool is_too_long;
};

struct text_encoding text_encoding_detect(struct bytes start);
/* Appends UTF-8, and returns how many of the bytes were whole characters. */
size_t text_decode(struct text_encoding encoding, struct bytes bytes, struct output *utf8);

void line_reader_init(struct line_reader *reader, struct stream *stream,
		      struct text_encoding encoding);
/* Says how many lines were skipped, and frees the reader. */
MUST_USE struct error *line_reader_finish(struct line_reader *reader);
bool line_reader_refill(struct line_reader *reader, const char **line_end);
/* Warns that the last line cannot be read. */
void line_reader_skip(struct line_reader *reader, struct slice line);
/* The error for a stack that has passed DEEPEST_STACK at this line. */
NEVER_NULL struct error *line_reader_refuse_depth(const struct line_reader *reader);

/* Adds a name, which is taken for Windows-1252 if it cannot be UTF-8. */
u32 text_add_name(struct string_pool *strings, struct slice name);

static inline size_t slice_size(struct slice slice)
{
	return slice.end - slice.start;
}

static inline struct bytes slice_bytes(struct slice slice)
{
	return (struct bytes){ (const u8 *)slice.start, slice_size(slice) };
}

static inline struct slice slice_of(const char *text)
{
	return (struct slice){ text, text + strlen(text) };
}

static inline bool slice_starts_with(struct slice slice, const char *prefix)
{
	return slice_size(slice) >= strlen(prefix) && !memcmp(slice.start, prefix, strlen(prefix));
}

static inline bool slice_ends_with(struct slice slice, const char *suffix)
{
	size_t size = strlen(suffix);
	return slice_size(slice) >= size && !memcmp(slice.end - size, suffix, size);
}

static inline bool slice_equal(struct slice slice, const char *text)
{
	return slice_size(slice) == strlen(text) && slice_starts_with(slice, text);
}

/* NULL if it is not there. */
static inline const char *slice_find(struct slice slice, const char *text)
{
	return memmem(slice.start, slice_size(slice), text, strlen(text));
}

static inline bool is_blank(char character)
{
	return character == ' ' || character == '\t';
}

static inline bool is_digit(char character)
{
	return character >= '0' && character <= '9';
}

static inline struct slice slice_trim(struct slice slice)
{
	while (slice.start < slice.end && is_blank(*slice.start))
		slice.start++;
	while (slice.start < slice.end && is_blank(slice.end[-1]))
		slice.end--;
	return slice;
}

/* Takes the line that ends at `end` off the text, without blanks at its end or a BOM. */
static inline struct slice slice_take_line(struct slice *text, const char *end)
{
	struct slice line = { text->start, end };
	text->start = end + (end < text->end);
	/* DOS ends a file with Ctrl-Z, and a crash leaves NULs. */
	while (line.start < line.end && (u8)line.end[-1] <= ' ')
		line.end--;
	/* Joined files have a BOM in the middle. */
	if (UNLIKELY(slice_starts_with(line, "\xef\xbb\xbf")))
		line.start += 3;
	return line;
}

/* The line lasts until the next call. */
static inline bool line_reader_next(struct line_reader *reader, struct slice *line)
{
	const char *end =
		memchr(reader->unread.start, reader->encoding.line_end, slice_size(reader->unread));
	if (UNLIKELY(!end) && !line_reader_refill(reader, &end))
		return false;
	*line = slice_take_line(&reader->unread, end);
	reader->number++;
	return true;
}
