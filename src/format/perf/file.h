/* An open perf.data: its header, and its records in the order in which they are stored. */
#pragma once

#include "format/perf/header.h"
#include "format/perf/records.h"

struct perf_file {
	struct perf_header header;
	struct stream *stream;
	struct bytes contents; /* all of it; empty if the records are read as they come */
	struct record_reader reader;
	/* The records that were read ahead to complete the header. */
	VECTOR(struct stored_record) prelude;
	size_t prelude_taken;
	/* The directory form's data.N, which follow the main file's records. */
	VECTOR(struct bytes) parts;
	size_t parts_taken;
	size_t let_go; /* bytes at the start of the mapping that have been given back */
};

/* Needs the first 8 bytes. */
bool perf_file_recognise(struct bytes start);
/*
 * `file` is zeroed, and needs perf_file_close() even after an error. `folder` is NULL, or the
 * directory form whose "data" the stream reads. The stream outlives the file.
 */
MUST_USE struct error *perf_file_open(struct perf_file *file, struct stream *stream,
				      const char *folder);
void perf_file_close(struct perf_file *file);
bool perf_file_next_part(struct perf_file *file, struct stored_record *record);

/* Records this far behind the current one are seldom still in use. */
#define PERF_FILE_LAG (32 * MIB)

void perf_file_let_go_slowly(struct perf_file *file, size_t size);

/* Keeps a large file from all being resident. What is let go can still be read. */
static inline void perf_file_let_go(struct perf_file *file, const u8 *current)
{
	size_t offset = (uintptr_t)current - (uintptr_t)file->contents.data;
	if (UNLIKELY(offset >= file->let_go + 2 * PERF_FILE_LAG && offset < file->contents.size))
		perf_file_let_go_slowly(file, (offset - PERF_FILE_LAG) / MIB * MIB);
}

/* False at the end; stream_error() then tells whether a read failed. */
static inline bool perf_file_next(struct perf_file *file, struct stored_record *record)
{
	if (UNLIKELY(file->prelude_taken < file->prelude.count)) {
		*record = file->prelude.items[file->prelude_taken++];
		return true;
	}
	return record_reader_next(&file->reader, record) || perf_file_next_part(file, record);
}
