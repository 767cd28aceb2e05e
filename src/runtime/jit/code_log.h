/* A perf map or a jitdump, read into a table as it grows. Its contents are not to be trusted. */
#pragma once

#include "base/output.h"
#include "object/jitdump.h"
#include "runtime/jit/code_table.h"

#define CODE_LOG_TAIL 32

enum log_format { LOG_PERF_MAP, LOG_JITDUMP };

struct code_log {
	enum log_format format;
	bool is_live;
	struct code_table table;
	char *trouble; /* why the rest is not read, or NULL */
	u64 bad_lines;

	int fd; /* -1 until there is a file */
	u64 offset;
	struct output unread; /* the start of a line or a record */
	u8 tail[CODE_LOG_TAIL]; /* the bytes before `offset`, which tell of a rewritten file */
	u64 read_time;

	u64 horizon; /* set by the owner of a live one: no earlier sample is expected */
	size_t count_after_pruning;
	size_t first_count; /* of the entries that were there when it was first read */

	/* Set by the owner of a jitdump: when it was mapped, if the samples have another clock. */
	bool has_other_clock;
	u64 mapping_time;
	bool has_header;
	struct jitdump_header header;
	struct id_map code_by_index;
	u64 lines_address; /* of the code whose lines, from `first_pending_line`, await it */
	u32 first_pending_line;
};

void code_log_init(struct code_log *log, enum log_format format, bool is_live);
void code_log_deinit(struct code_log *log);
/* Takes the descriptor. What an earlier file announced is kept. */
void code_log_use(struct code_log *log, int fd);
/* Reads what is new. */
void code_log_read(struct code_log *log);

/* The two formats. Each adds the whole lines or records, and leaves the cursor after them. */
void code_log_parse_map(struct code_log *log, struct cursor *text, struct moment others,
			const struct moment *last);
void code_log_parse_dump(struct code_log *log, struct cursor *data, struct moment written);
