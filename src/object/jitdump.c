#include "object/jitdump.h"

#include "base/text.h"

#define MAGIC 0x4a695444
#define FLAG_CYCLE_TIMES 1
#define RECORD_HEAD_SIZE 16
/* V8 fills the header's padding with this, and counts lines from where perf's ELF files have code.
 */
#define V8_PADDING 0xdeadbeef
#define V8_LINE_BIAS 0x40
#define SAME_FILE "\xff"

static u32 take_u32(const struct jitdump_header *header, struct cursor *cursor)
{
	u32 value = cursor_u32(cursor);
	return header->is_swapped ? __builtin_bswap32(value) : value;
}

static u64 take_u64(const struct jitdump_header *header, struct cursor *cursor)
{
	u64 value = cursor_u64(cursor);
	return header->is_swapped ? __builtin_bswap64(value) : value;
}

bool jitdump_is_path(const char *path)
{
	const char *name = path_base(path);
	return text_starts_with(name, "jit-") && strspn(name + 4, "0123456789") &&
	       text_ends_with(name, ".dump");
}

struct error *jitdump_read_header(struct cursor *cursor, struct jitdump_header *header)
{
	u32 magic = cursor_u32(cursor);
	*header = (struct jitdump_header){ .is_swapped = magic != MAGIC };
	if (magic != MAGIC && magic != __builtin_bswap32(MAGIC))
		return error_new("it is not a jitdump");
	u32 version = take_u32(header, cursor);
	u32 size = take_u32(header, cursor);
	header->machine = take_u32(header, cursor);
	header->line_bias = take_u32(header, cursor) == V8_PADDING ? V8_LINE_BIAS : 0;
	header->pid = take_u32(header, cursor);
	header->time = take_u64(header, cursor);
	header->has_cycle_times = take_u64(header, cursor) & FLAG_CYCLE_TIMES;
	if (size < JITDUMP_HEADER_SIZE || !cursor_take(cursor, size - JITDUMP_HEADER_SIZE) ||
	    cursor->failed)
		return error_new("its header is damaged");
	return version > 2 ? error_new("its version, %u, is unknown", version) : NULL;
}

static void take_code(const struct jitdump_header *header, struct cursor *body,
		      struct jitdump_record *record)
{
	record->pid = take_u32(header, body);
	record->tid = take_u32(header, body);
	take_u64(header, body); /* "vma", which writers set to the address or to 0 */
	if (record->kind == JITDUMP_MOVE)
		record->old_address = take_u64(header, body);
	record->address = take_u64(header, body);
	record->size = take_u64(header, body);
	record->index = take_u64(header, body);
	if (record->kind == JITDUMP_MOVE)
		return;
	record->name = cursor_text(body);
	if (record->size <= cursor_left(body))
		record->code = cursor_bytes(body, record->size);
}

enum jitdump_progress jitdump_next(const struct jitdump_header *header, struct cursor *cursor,
				   struct jitdump_record *record)
{
	struct cursor ahead = *cursor;
	*record = (struct jitdump_record){ .kind = take_u32(header, &ahead) };
	u32 size = take_u32(header, &ahead);
	record->time = take_u64(header, &ahead);
	if (ahead.failed)
		return JITDUMP_NEEDS_MORE;
	if (size < RECORD_HEAD_SIZE || size > JITDUMP_LARGEST_RECORD)
		return JITDUMP_DAMAGED;
	record->body = cursor_bytes(&ahead, size - RECORD_HEAD_SIZE);
	if (ahead.failed)
		return JITDUMP_NEEDS_MORE;
	struct cursor body = cursor_at(record->body, 0);
	if (record->kind == JITDUMP_LOAD || record->kind == JITDUMP_MOVE) {
		take_code(header, &body, record);
	} else if (record->kind == JITDUMP_LINES) {
		record->address = take_u64(header, &body);
		record->lines_left = take_u64(header, &body);
		record->lines = body;
	}
	if (body.failed)
		return JITDUMP_DAMAGED;
	*cursor = ahead;
	return JITDUMP_RECORD;
}

bool jitdump_next_line(const struct jitdump_header *header, struct jitdump_record *record,
		       struct jitdump_line *line)
{
	if (!record->lines_left)
		return false;
	record->lines_left--;
	line->address = take_u64(header, &record->lines) - header->line_bias;
	line->line = take_u32(header, &record->lines);
	take_u32(header, &record->lines); /* a column, or a discriminator */
	const char *file = cursor_text(&record->lines);
	if (!text_equal(file, SAME_FILE))
		line->file = file;
	return !record->lines.failed;
}
