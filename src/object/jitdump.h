/*
 * jitdump: the file jit-PID.dump, in which a runtime logs each piece of code that it generates,
 * with the time and the source lines. The runtime maps the file, so that a recording names it.
 *
 *   struct cursor cursor = cursor_over(data, size);
 *   TRY(jitdump_read_header(&cursor, &header));
 *   while (jitdump_next(&header, &cursor, &record) == JITDUMP_RECORD) ...
 *
 * Nothing is allocated: records point into the data. Either byte order is read.
 */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

#define JITDUMP_HEADER_SIZE 40
#define JITDUMP_LARGEST_RECORD (64 * MIB)

struct jitdump_header {
	u32 machine; /* ELF's e_machine */
	u32 pid; /* in the runtime's own pid namespace */
	u64 time;
	/* Times are the processor's cycle counter; otherwise they are mostly CLOCK_MONOTONIC. */
	bool has_cycle_times;
	bool is_swapped;
	u32 line_bias; /* what its writer adds to the addresses of lines */
};

enum jitdump_kind {
	JITDUMP_LOAD = 0,
	JITDUMP_MOVE = 1,
	JITDUMP_LINES = 2, /* comes before the load of its code */
	JITDUMP_CLOSE = 3,
	JITDUMP_UNWINDING = 4, /* likewise; only `body` is set, as for unknown kinds */
};

struct jitdump_record {
	u32 kind; /* enum jitdump_kind */
	u64 time;
	struct bytes body; /* all that follows the time */
	u32 pid, tid; /* load, move */
	u64 address; /* load, lines; move: the new one */
	u64 old_address; /* move */
	u64 size, index; /* load, move; the index tells one piece of code from all others */
	const char *name; /* load */
	struct bytes code; /* load; empty if the writer left it out */
	/* For jitdump_next_line(). */
	struct cursor lines;
	u64 lines_left;
};

struct jitdump_line {
	u64 address; /* the line holds from here to the next one's address */
	u32 line;
	const char *file;
};

enum jitdump_progress {
	JITDUMP_RECORD,
	JITDUMP_NEEDS_MORE, /* at the end, or within a record; the cursor has not moved */
	JITDUMP_DAMAGED,
};

/* Whether a mapping's path ends in jit-PID.dump. */
bool jitdump_is_path(const char *path);
/* Leaves the cursor at the first record. */
MUST_USE struct error *jitdump_read_header(struct cursor *cursor, struct jitdump_header *header);
enum jitdump_progress jitdump_next(const struct jitdump_header *header, struct cursor *cursor,
				   struct jitdump_record *record);
/* `line` starts zeroed and is passed again each time, since a file may be "as before". */
bool jitdump_next_line(const struct jitdump_header *header, struct jitdump_record *record,
		       struct jitdump_line *line);
