#include "object/kallsyms.h"

#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "base/output.h"
#include "base/search.h"
#include "base/sort.h"
#include "base/stream.h"
#include "base/text.h"
#include "object/symbol_table.h"

#define SMALLEST_PAGE 4096
#define LONGEST_LINE (4 * KIB)
#define MOST_STRINGS (256 * MIB)
/* kallsyms gives no sizes. No function is longer than this, so a longer gap is something else. */
#define LONGEST_FUNCTION (256 * KIB)

struct parser {
	VECTOR(struct kernel_symbol) lines;
	struct output strings;
	u32 last_owner;
	bool has_hidden_lines;
};

static u32 add_text(struct parser *parser, const char *text, size_t length)
{
	u32 offset = parser->strings.size;
	output_bytes(&parser->strings, text, length);
	output_char(&parser->strings, '\0');
	return offset;
}

static u32 add_owner(struct parser *parser, const char *text, size_t length)
{
	const char *last = parser->strings.data + parser->last_owner;
	if (strlen(last) != length || memcmp(last, text, length) != 0)
		parser->last_owner = add_text(parser, text, length);
	return parser->last_owner;
}

static const char *parse_address(const char *at, const char *end, u64 *address)
{
	for (*address = 0; at < end; at++) {
		unsigned digit = (u8)*at - '0';
		unsigned letter = ((u8)*at | 0x20) - 'a';
		if (digit >= 10 && letter >= 6)
			break;
		*address = *address << 4 | (digit < 10 ? digit : letter + 10);
	}
	return at;
}

/* "ffffffffc0201000 t name\t[owner]". Any other line is skipped. */
static void parse_line(struct parser *parser, const char *at, const char *end)
{
	struct kernel_symbol line = { 0 };
	const char *digits = at;
	at = parse_address(at, end, &line.start);
	if (at == digits || end - at < 4 || at[0] != ' ' || at[2] != ' ')
		return;
	line.type = (u8)at[1];
	const char *name = at + 3;
	parser->has_hidden_lines |= !line.start;
	if (!line.start || (line.type | 0x20) == 'a' || *name == '$' || *name == '.')
		return;
	for (at = name; at < end && (u8)*at > ' ';)
		at++;
	line.name = add_text(parser, name, at - name);
	const char *open = memchr(at, '[', end - at);
	const char *close = open ? memchr(open, ']', end - open) : NULL;
	if (close)
		line.owner = add_owner(parser, open + 1, close - open - 1);
	vector_push(&parser->lines, line);
}

static int parse_stream(struct parser *parser, struct stream *stream)
{
	struct bytes text = stream_peek(stream, 3);
	if (text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0)
		stream_consume(stream, 3);
	while ((text = stream_peek(stream, LONGEST_LINE)).size) {
		const char *start = (const char *)text.data;
		const char *newline = memchr(start, '\n', text.size);
		parse_line(parser, start, newline ? newline : start + text.size);
		stream_consume(stream, newline ? (size_t)(newline + 1 - start) : text.size);
		if (stream->position > MOST_STRINGS)
			return EFBIG;
	}
	return stream->failure;
}

static bool is_code(const struct kernel_symbol *line)
{
	return (line->type | 0x20) == 't' || (line->type | 0x20) == 'w';
}

static bool ends_code(const char *name)
{
	return text_equal(name, "_etext") || text_equal(name, "_einittext");
}

/* The linker script's labels, which share their address with a function. */
static bool is_label(const char *name)
{
	return text_ends_with(name, "_text_start") || text_ends_with(name, "_text_end") ||
	       text_equal(name, "_text") || text_equal(name, "_stext") ||
	       text_equal(name, "_sinittext");
}

/* A system call's stubs share one address; that of this machine's own calling convention wins. */
static int rank_of(const char *name)
{
	if (is_label(name))
		return 3;
	if (text_starts_with(name, "__ia32_") || text_starts_with(name, "__pi_"))
		return 2;
	return 1;
}

static struct symbol as_symbol(const struct parser *parser, const struct kernel_symbol *line)
{
	u8 standing = line->type == 'T' ? STANDING_GLOBAL : STANDING_LOCAL;
	/* A weak name here is a stand-in that shares its code with others. */
	return (struct symbol){ .name = parser->strings.data + line->name,
				.standing = line->type == 'W' ? STANDING_LOCAL + 1 : standing };
}

static bool is_better(const struct parser *parser, const struct kernel_symbol *a,
		      const struct kernel_symbol *b)
{
	struct symbol first = as_symbol(parser, a);
	struct symbol second = as_symbol(parser, b);
	int order = COMPARE(rank_of(first.name), rank_of(second.name));
	return order ? order < 0 : symbol_is_better(&first, &second);
}

static u32 size_of(const struct parser *parser, const struct kernel_symbol *line,
		   const struct kernel_symbol *next)
{
	if (ends_code(parser->strings.data + line->name))
		return 0;
	u64 gap = next ? next->start - line->start : UINT64_MAX;
	bool is_last =
		!next || is_code(line) != is_code(next) || gap > LONGEST_FUNCTION ||
		!text_equal(parser->strings.data + line->owner, parser->strings.data + next->owner);
	u64 to_next_page_end = 2 * (u64)SMALLEST_PAGE - line->start % SMALLEST_PAGE;
	return is_last ? MIN(gap, to_next_page_end) : gap;
}

/*
 * Stable, and in place but for the lines from the first that is out of order: the kernel lists
 * itself sorted, and then its modules. A board has no memory for copies of the table.
 */
static void sort_lines(struct kernel_symbol *lines, size_t count)
{
	size_t head = 1;
	while (head < count && lines[head - 1].start <= lines[head].start)
		head++;
	size_t tail = count - head;
	AUTO_FREE struct kernel_symbol *rest = duplicate(lines + head, tail * sizeof *lines);
	AUTO_FREE struct keyed *order = reallocate(NULL, tail, sizeof *order);
	for (size_t i = 0; i < tail; i++)
		order[i] = (struct keyed){ rest[i].start, i };
	sort_keyed(order, tail);
	while (tail) {
		bool head_is_last = head && lines[head - 1].start > order[tail - 1].key;
		lines[--count] = head_is_last ? lines[--head] : rest[order[--tail].value];
	}
}

static void build_table(struct kallsyms *table, struct parser *parser)
{
	const size_t count = parser->lines.count;
	struct kernel_symbol *lines = parser->lines.items;
	sort_lines(lines, count);
	for (size_t i = 0; i < count; i++) {
		struct kernel_symbol *line = &lines[i];
		struct kernel_symbol *next = i + 1 < count ? line + 1 : NULL;
		if (next && next->start == line->start && is_better(parser, line, next)) {
			struct kernel_symbol better = *line;
			*line = *next;
			*next = better;
		}
		line->size = size_of(parser, line, next);
	}
	table->symbols = lines;
	table->count = count;
	table->strings = (struct bytes){ (const u8 *)parser->strings.data, parser->strings.size };
	parser->strings = OUTPUT_IN_MEMORY;
	memset(&parser->lines, 0, sizeof parser->lines);
}

int kallsyms_read(struct kallsyms *table, const char *path)
{
	*table = (struct kallsyms){ 0 };
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return errno;
	struct parser parser = { .strings = OUTPUT_IN_MEMORY };
	add_text(&parser, "", 0);
	struct stream stream;
	stream_init(&stream, fd, path);
	int failure = parse_stream(&parser, &stream);
	if (!failure && parser.lines.count)
		build_table(table, &parser);
	table->is_restricted = !table->count && parser.has_hidden_lines;
	stream_deinit(&stream);
	vector_deinit(&parser.lines);
	output_deinit(&parser.strings);
	return failure;
}

void kallsyms_deinit(struct kallsyms *table)
{
	if (table->mapping.size) {
		file_unmap(&table->mapping);
	} else {
		free((void *)table->symbols);
		free((void *)table->strings.data);
	}
	*table = (struct kallsyms){ 0 };
}

const struct kernel_symbol *kallsyms_find(const struct kallsyms *table, u64 address)
{
	size_t after = count_leading(at, table->count, table->symbols[at].start <= address);
	if (!after)
		return NULL;
	const struct kernel_symbol *symbol = &table->symbols[after - 1];
	/* ARM's system calls return to the first byte of a section, which no call precedes. */
	if (after < table->count && symbol[1].start == address + 1 &&
	    text_ends_with(kallsyms_text(table, symbol->name), "_text_end"))
		return symbol + 1;
	return address - symbol->start < symbol->size ? symbol : NULL;
}

bool kallsyms_address_of(const struct kallsyms *table, const char *name, u64 *address)
{
	for (size_t i = 0; i < table->count; i++)
		if (text_equal(kallsyms_text(table, table->symbols[i].name), name)) {
			*address = table->symbols[i].start;
			return true;
		}
	return false;
}

u64 kallsyms_start_of(const struct kallsyms *table, const char *owner)
{
	for (size_t i = 0; i < table->count; i++)
		if (text_equal(kallsyms_text(table, table->symbols[i].owner), owner))
			return table->symbols[i].start;
	return 0;
}
