#include "format/text/lines.h"

#include "base/escape.h"
#include "format/limits.h"

#define LONGEST_LINE (32 * MIB)
#define MOST_LINES_SHOWN 10
#define SHOWN_LENGTH 72
#define REPLACEMENT_CHARACTER 0xfffd

static void write_utf8(struct output *utf8, u32 code)
{
	if (code < 0x80) {
		output_char(utf8, (char)code);
		return;
	}
	if (code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
		code = REPLACEMENT_CHARACTER;
	int following = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
	output_char(utf8, (char)(0xff80 >> following | code >> 6 * following));
	while (following--)
		output_char(utf8, (char)(0x80 | (code >> 6 * following & 0x3f)));
}

static u32 load_unit(struct text_encoding encoding, const u8 *at)
{
	u32 unit = 0;
	for (int i = 0; i < encoding.unit_size; i++)
		unit = unit << 8 | at[encoding.is_big_endian ? i : encoding.unit_size - 1 - i];
	return unit;
}

size_t text_decode(struct text_encoding encoding, struct bytes bytes, struct output *utf8)
{
	if (encoding.unit_size == 1) {
		output_bytes(utf8, bytes.data, bytes.size);
		return bytes.size;
	}
	size_t at = 0;
	for (; at + encoding.unit_size <= bytes.size; at += encoding.unit_size) {
		u32 code = load_unit(encoding, bytes.data + at);
		if (encoding.unit_size == 2 && (code & 0xfc00) == 0xd800) {
			if (at + 4 > bytes.size)
				break;
			u32 low = load_unit(encoding, bytes.data + at + 2);
			if ((low & 0xfc00) == 0xdc00) {
				code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
				at += 2;
			}
		}
		write_utf8(utf8, code);
	}
	return at;
}

/* A profile is mostly ASCII, so the right encoding is the widest that finds mostly that. */
static bool looks_encoded_as(struct text_encoding encoding, struct bytes start)
{
	size_t count = MIN(start.size, 4 * KIB) / encoding.unit_size, ascii = 0;
	for (size_t i = 0; i < count; i++) {
		u32 unit = load_unit(encoding, start.data + i * encoding.unit_size);
		if (i == 0 && unit == 0xfeff)
			return true;
		ascii += unit && unit < 0x80;
	}
	return ascii > count / 2;
}

struct text_encoding text_encoding_detect(struct bytes start)
{
	static const struct text_encoding wide[] = { { 4 }, { 4, true }, { 2 }, { 2, true } };
	struct text_encoding encoding = { 1 };
	for (size_t i = 0; i < ARRAY_SIZE(wide) && encoding.unit_size == 1; i++)
		if (looks_encoded_as(wide[i], start))
			encoding = wide[i];
	encoding.line_end = '\n';
	for (size_t at = 0; at + encoding.unit_size <= start.size; at += encoding.unit_size) {
		u32 unit = load_unit(encoding, start.data + at);
		if (unit == '\r' || unit == '\n')
			encoding.line_end = (char)unit;
		if (unit == '\n')
			break;
	}
	return encoding;
}

void line_reader_init(struct line_reader *reader, struct stream *stream,
		      struct text_encoding encoding)
{
	*reader = (struct line_reader){ stream, encoding, slice_of(""), OUTPUT_IN_MEMORY };
}

/* Makes `unread` longer. False at the end of the input. */
static bool read_more(struct line_reader *reader)
{
	size_t kept = slice_size(reader->unread);
	if (reader->encoding.unit_size == 1) {
		stream_consume(reader->stream, reader->peeked - kept);
		struct bytes ahead = stream_peek(reader->stream, kept + 1);
		reader->peeked = ahead.size;
		reader->unread.start = (const char *)ahead.data;
		reader->unread.end = reader->unread.start + ahead.size;
		return ahead.size > kept;
	}
	struct output *decoded = &reader->decoded;
	if (kept)
		memmove(decoded->data, reader->unread.start, kept);
	decoded->size = kept;
	stream_consume(reader->stream,
		       text_decode(reader->encoding, stream_peek(reader->stream, 4), decoded));
	reader->unread.start = output_contents(decoded);
	reader->unread.end = reader->unread.start + decoded->size;
	return decoded->size > kept;
}

bool line_reader_refill(struct line_reader *reader, const char **line_end)
{
	for (;;) {
		size_t searched = slice_size(reader->unread);
		reader->is_too_long = searched > LONGEST_LINE;
		if (reader->is_too_long)
			return false;
		if (!read_more(reader)) {
			*line_end = reader->unread.end;
			return searched > 0;
		}
		*line_end = memchr(reader->unread.start + searched, reader->encoding.line_end,
				   slice_size(reader->unread) - searched);
		if (*line_end)
			return true;
	}
}

void line_reader_skip(struct line_reader *reader, struct slice line)
{
	if (++reader->skipped > MOST_LINES_SHOWN)
		return;
	line = slice_trim(line);
	warning("%s: skipping line %" PRIu64 ", which cannot be read: %.*s%s", reader->stream->name,
		reader->number, (int)MIN(slice_size(line), SHOWN_LENGTH), line.start,
		slice_size(line) > SHOWN_LENGTH ? "..." : "");
}

struct error *line_reader_refuse_depth(const struct line_reader *reader)
{
	return error_new("%s: line %" PRIu64 ": a stack has more than %d frames",
			 reader->stream->name, reader->number, DEEPEST_STACK);
}

struct error *line_reader_finish(struct line_reader *reader)
{
	output_deinit(&reader->decoded);
	if (reader->skipped > MOST_LINES_SHOWN)
		warning("%s: skipped %" PRIu64 " lines in all", reader->stream->name,
			reader->skipped);
	if (reader->is_too_long)
		return error_new("%s: line %" PRIu64 " is longer than %zu MB", reader->stream->name,
				 reader->number + 1, LONGEST_LINE / MIB);
	return stream_error(reader->stream);
}

/* The kernel cuts thread names in mid-character, so one bad sequence among good ones is UTF-8. */
static bool could_be_utf8(const char *text)
{
	bool is_ascii = true;
	for (u32 code; *text; text++) {
		if (utf8_decode(text, &code) > 1)
			return true;
		is_ascii &= (u8)*text < 0x80;
	}
	return is_ascii;
}

u32 text_add_name(struct string_pool *strings, struct slice name)
{
	/* Where Windows-1252 differs from Latin-1. */
	static const u16 from_0x80[32] = {
		0x20ac, 0xfffd, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021,
		0x02c6, 0x2030, 0x0160, 0x2039, 0x0152, 0xfffd, 0x017d, 0xfffd,
		0xfffd, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022, 0x2013, 0x2014,
		0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0xfffd, 0x017e, 0x0178,
	};
	u32 id = string_pool_add_sized(strings, name.start, strnlen(name.start, slice_size(name)));
	const char *text = string_pool_text(strings, id);
	if (could_be_utf8(text))
		return id;
	AUTO_OUTPUT struct output utf8 = OUTPUT_IN_MEMORY;
	for (const u8 *at = (const u8 *)text; *at; at++)
		write_utf8(&utf8, *at >= 0x80 && *at < 0xa0 ? from_0x80[*at - 0x80] : *at);
	return string_pool_add(strings, output_contents(&utf8));
}
