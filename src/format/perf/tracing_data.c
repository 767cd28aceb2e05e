/* Finds each tracepoint's format in the tracing data, which is laid out as trace-cmd.dat(5) says.
 */
#include "base/text.h"
#include "format/perf/header.h"

struct tracing_reader {
	struct cursor cursor;
	bool is_big_endian;
};

static u32 read_count(struct tracing_reader *reader)
{
	u32 count = cursor_u32(&reader->cursor);
	return reader->is_big_endian ? __builtin_bswap32(count) : count;
}

static struct bytes read_file(struct tracing_reader *reader)
{
	u64 size = cursor_u64(&reader->cursor);
	return cursor_bytes(&reader->cursor,
			    reader->is_big_endian ? __builtin_bswap64(size) : size);
}

/* A format begins "name: NAME\nID: NUMBER\n". */
static void offer_format(const char *system, struct bytes file, event_list *events)
{
	if (!file.size)
		return;
	AUTO_FREE char *format = text_copy_sized((const char *)file.data, file.size);
	const char *id = strstr(format, "\nID: ");
	if (!id || !text_starts_with(format, "name: "))
		return;
	const char *name = format + strlen("name: ");
	u64 config = strtoull(id + strlen("\nID: "), NULL, 10);
	vector_each(event, events) {
		if (event->attr.type != PERF_TYPE_TRACEPOINT || event->attr.config != config ||
		    event->format)
			continue;
		event->format = text_copy(format);
		if (!*event->name) {
			free(event->name);
			event->name =
				text_format("%s:%.*s", system, (int)strcspn(name, "\n"), name);
		}
	}
}

static void read_system(struct tracing_reader *reader, const char *system, event_list *events)
{
	for (u32 left = read_count(reader); left && !reader->cursor.failed; left--)
		offer_format(system, read_file(reader), events);
}

void tracing_data_apply(struct bytes data, event_list *events)
{
	struct tracing_reader reader = { cursor_at(data, 0) };
	struct cursor *cursor = &reader.cursor;
	const u8 *magic = cursor_take(cursor, strlen(TRACING_DATA_MAGIC));
	if (!magic || memcmp(magic, TRACING_DATA_MAGIC, strlen(TRACING_DATA_MAGIC)) != 0)
		return;
	cursor_text(cursor); /* version */
	reader.is_big_endian = cursor_u8(cursor);
	cursor_take(cursor, 1 + sizeof(u32)); /* the sizes of a long and a page */
	for (int i = 0; i < 2; i++) {
		cursor_text(cursor); /* header_page, then header_event */
		read_file(&reader);
	}
	read_system(&reader, "ftrace", events);
	for (u32 left = read_count(&reader); left && !cursor->failed; left--)
		read_system(&reader, cursor_text(cursor), events);
}
