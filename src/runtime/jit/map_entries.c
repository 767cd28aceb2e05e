/* A perf map: a line of "START SIZE NAME" for each piece of code, with the numbers in hex. */
#include "runtime/jit/code_log.h"

#define LONGEST_LINE MIB
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static void skip_blanks(struct cursor *line)
{
	while (cursor_left(line) && (*line->at == ' ' || *line->at == '\t'))
		line->at++;
}

static void skip_prefix(struct cursor *line, const char *prefix)
{
	if (cursor_left(line) >= strlen(prefix) && memcmp(line->at, prefix, strlen(prefix)) == 0)
		line->at += strlen(prefix);
}

static int hex_digit(u8 character)
{
	if (character >= '0' && character <= '9')
		return character - '0';
	character |= 'a' - 'A';
	return character >= 'a' && character <= 'f' ? character - 'a' + 10 : -1;
}

/* With the blanks after it, of which there must be one. */
static bool take_hex(struct cursor *line, u64 *value)
{
	skip_prefix(line, "0x");
	const u8 *start = line->at;
	for (*value = 0; cursor_left(line) && hex_digit(*line->at) >= 0 && !(*value >> 60);)
		*value = *value << 4 | (u64)hex_digit(*line->at++);
	const u8 *end = line->at;
	skip_blanks(line);
	return end > start && line->at > end;
}

static void add_line(struct code_log *log, struct cursor line, struct moment born)
{
	skip_prefix(&line, BYTE_ORDER_MARK);
	skip_blanks(&line);
	if (cursor_left(&line) && line.end[-1] == '\r')
		line.end--;
	if (!cursor_left(&line))
		return;
	u64 start;
	u64 size;
	if (!take_hex(&line, &start) || !take_hex(&line, &size) || size > UINT32_MAX ||
	    !cursor_left(&line) || !*line.at) {
		log->bad_lines++;
		return;
	}
	u32 name = code_table_text(&log->table, (const char *)line.at, cursor_left(&line));
	code_table_add(&log->table, (struct code){ start, born, size, name });
}

void code_log_parse_map(struct code_log *log, struct cursor *text, struct moment others,
			const struct moment *last)
{
	for (const u8 *end; (end = memchr(text->at, '\n', cursor_left(text)));) {
		struct cursor line = cursor_over(text->at, end - text->at);
		text->at = end + 1;
		add_line(log, line, last && !cursor_left(text) ? *last : others);
	}
	if (cursor_left(text) > LONGEST_LINE)
		log->trouble = text_copy("it has a line of more than 1 MB");
}
