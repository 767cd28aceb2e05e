/* A jitdump's records, as entries of the table. */
#include "runtime/jit/code_log.h"

static struct moment birth(const struct code_log *log, u64 time, struct moment written)
{
	if (log->header.has_cycle_times || (log->has_other_clock && !log->mapping_time))
		return (struct moment){ log->is_live ? written.earliest : 0, written.latest };
	/* The header is written as the file is mapped, which ties the two clocks together. */
	if (log->has_other_clock)
		time += log->mapping_time - log->header.time;
	return (struct moment){ time, time };
}

static int compare_offsets(const void *a, const void *b)
{
	const struct code_line *first = a;
	const struct code_line *second = b;
	return first->offset != second->offset ? COMPARE(first->offset, second->offset) :
						 COMPARE(first->line, second->line);
}

/* Node 20 and 24 write freed memory for many a file's name, which garbles the lines after it too.
 */
static bool is_file_name(const char *text)
{
	for (const char *at = text; at && *at; at++)
		if ((u8)*at < ' ')
			return false;
	return text && *text;
}

static void keep_lines(struct code_log *log, struct jitdump_record *record)
{
	struct code_table *table = &log->table;
	table->lines.count = log->first_pending_line;
	log->lines_address = record->address;
	for (struct jitdump_line line = { 0 }; record->lines_left;) {
		if (!jitdump_next_line(&log->header, record, &line) || !is_file_name(line.file) ||
		    line.address - record->address > UINT32_MAX) {
			table->lines.count = log->first_pending_line;
			return;
		}
		vector_push(&table->lines,
			    (struct code_line){ line.address - record->address, line.line,
						code_table_text(table, line.file, SIZE_MAX) });
	}
	size_t count = table->lines.count - log->first_pending_line;
	if (count > 1)
		qsort(&table->lines.items[log->first_pending_line], count, sizeof(struct code_line),
		      compare_offsets);
}

static void add_code(struct code_log *log, const struct jitdump_record *record, struct moment born)
{
	struct code_table *table = &log->table;
	struct code code = { 0 };
	if (record->kind == JITDUMP_MOVE) {
		const u32 *index = id_map_find(&log->code_by_index, record->index);
		if (!index)
			return;
		code = table->codes.items[*index];
	} else {
		code.name = code_table_text(table, record->name, SIZE_MAX);
		if (record->address == log->lines_address) {
			code.first_line = log->first_pending_line;
			code.line_count = table->lines.count - log->first_pending_line;
			log->first_pending_line = table->lines.count;
		}
	}
	code.start = record->address;
	code.size = MIN(record->size, UINT32_MAX);
	code.born = born;
	*id_map_insert(&log->code_by_index, record->index, NULL) = table->codes.count;
	code_table_add(table, code);
}

static bool take_header(struct code_log *log, struct cursor *data)
{
	if (cursor_left(data) < JITDUMP_HEADER_SIZE)
		return false;
	struct error *error = jitdump_read_header(data, &log->header);
	if (error)
		log->trouble = text_copy(error->message);
	error_destroy(error);
	return log->has_header = !error;
}

void code_log_parse_dump(struct code_log *log, struct cursor *data, struct moment written)
{
	if (!log->has_header && !take_header(log, data))
		return;
	struct jitdump_record record;
	enum jitdump_progress progress;
	while ((progress = jitdump_next(&log->header, data, &record)) == JITDUMP_RECORD) {
		if (record.kind == JITDUMP_LINES)
			keep_lines(log, &record);
		else if (record.kind == JITDUMP_LOAD || record.kind == JITDUMP_MOVE)
			add_code(log, &record, birth(log, record.time, written));
	}
	if (progress == JITDUMP_DAMAGED)
		log->trouble = text_format("it is damaged at byte %" PRIu64,
					   log->offset - cursor_left(data));
}
