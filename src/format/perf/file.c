#include "format/perf/file.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"

/* Bounds on reading ahead. Real recordings describe themselves within a few thousand records. */
#define MOST_PRELUDE_RECORDS 200000
#define MOST_PRELUDE_BYTES (64 * MIB)
/* A 32-bit process needs the rest of its addresses for binaries and its own tables. */
#define LARGEST_MAPPED (sizeof(void *) == 4 ? 512 * MIB : SIZE_MAX)
#define LARGEST_HEAD (32 * MIB)
#define LARGEST_END (512 * MIB)

bool perf_file_recognise(struct bytes start)
{
	static const char *const magics[] = { PERF_MAGIC, PERF_MAGIC_SWAPPED,
					      PERF_MAGIC_FIRST_VERSION };
	for (size_t i = 0; i < ARRAY_SIZE(magics) && start.size >= PERF_MAGIC_SIZE; i++)
		if (memcmp(start.data, magics[i], PERF_MAGIC_SIZE) == 0)
			return true;
	return false;
}

static void note_capture_time(struct perf_file *file)
{
	struct stat status;
	struct tm local;
	char text[64];
	if (file->stream->is_file && fstat(file->stream->fd, &status) == 0 &&
	    localtime_r(&status.st_mtime, &local) &&
	    strftime(text, sizeof text, "%a %b %e %T %Y", &local))
		facts_add(&file->header.facts, FACT_CAPTURED, "%s", text);
}

static struct error *map_parts(struct perf_file *file, const char *folder)
{
	for (;;) {
		AUTO_FREE char *path = text_format("%s/data.%zu", folder, file->parts.count);
		AUTO_CLOSE int fd = file_open_regular(-1, path);
		if (fd < 0)
			return errno == ENOENT ? NULL : error_system(errno, "cannot open %s", path);
		struct bytes part;
		TRY(file_map(fd, path, &part));
		vector_push(&file->parts, part);
	}
}

/* simpleperf cuts a record of more than 64 KB, such as its tracing data, into pieces. */
static void join_split_record(struct perf_file *file)
{
	size_t end = file->prelude.count - 1, first = end, size = 0;
	const struct stored_record *records = file->prelude.items;
	while (first && records[first - 1].type == SIMPLEPERF_RECORD_SPLIT)
		size += records[--first].raw.size - RECORD_HEADER_SIZE;
	if (size < RECORD_HEADER_SIZE)
		return;
	AUTO_FREE u8 *whole = allocate(size);
	for (size_t i = first, at = 0; i < end; i++) {
		size_t piece = records[i].raw.size - RECORD_HEADER_SIZE;
		memcpy(whole + at, records[i].raw.data + RECORD_HEADER_SIZE, piece);
		at += piece;
	}
	perf_header_read_record(&file->header, (struct bytes){ whole, size }, (struct bytes){ 0 });
}

/* A pipe, and simpleperf, put what describes the events among the records before any sample. */
static void read_prelude(struct perf_file *file)
{
	struct stored_record record;
	size_t bytes = 0;
	while (file->prelude.count < MOST_PRELUDE_RECORDS && bytes < MOST_PRELUDE_BYTES &&
	       record_reader_next(&file->reader, &record)) {
		perf_header_read_record(&file->header, record.raw, record.payload);
		if (record.payload.size && file->reader.stream)
			record.payload.data = arena_copy(&file->header.arena, record.payload.data,
							 record.payload.size);
		bytes += record.raw.size + record.payload.size;
		block_retain(record.block);
		vector_push(&file->prelude, record);
		if (record.type == SIMPLEPERF_RECORD_SPLIT_END)
			join_split_record(file);
		if (record.type == PERF_RECORD_SAMPLE || record.type == TOOL_RECORD_FINISHED_INIT ||
		    record.type == TOOL_RECORD_FINISHED_ROUND)
			break;
	}
}

static struct error *read_span(struct perf_file *file, u64 offset, u64 size, struct bytes *bytes)
{
	const struct stream *stream = file->stream;
	if (size > LARGEST_END)
		return error_new("cannot read %s: it is too large to map, and has more than %zu MB "
				 "besides its records",
				 stream->name, LARGEST_END / MIB);
	u8 *data = arena_allocate(&file->header.arena, size);
	ssize_t count = pread(stream->fd, data, size, (off_t)offset);
	if (count != (ssize_t)size)
		return error_system(count < 0 ? errno : EIO, "cannot read %s", stream->name);
	*bytes = (struct bytes){ data, size };
	return NULL;
}

/* Everything but the records. */
static struct error *read_ends(struct perf_file *file, struct file_ends *ends)
{
	struct cursor data = cursor_at(stream_peek(file->stream, sizeof(struct perf_file_header)),
				       offsetof(struct perf_file_header, data));
	u64 start = header_u64(&file->header, &data);
	u64 size = header_u64(&file->header, &data);
	start = MIN(MAX(start, sizeof(struct perf_file_header)), ends->size);
	u64 end = size && size <= ends->size - start ? start + size : ends->size;
	TRY(read_span(file, 0, MIN(start, LARGEST_HEAD), &ends->head));
	return read_span(file, end, ends->size - end, &ends->tail);
}

static struct error *stream_records(struct perf_file *file)
{
	struct stream *stream = file->stream;
	const struct perf_section data = file->header.data;
	if (lseek(stream->fd, (off_t)data.offset, SEEK_SET) < 0)
		return error_system(errno, "cannot read %s", stream->name);
	stream_consume(stream, stream_peek(stream, 0).size);
	stream->position = data.offset;
	file->reader.stream = data.size ? stream : NULL;
	file->reader.stream_end = data.offset + data.size;
	return NULL;
}

/* A file that finds no room among the process's addresses is read piece by piece instead. */
static struct error *map_if_possible(struct perf_file *file, u64 *size)
{
	struct stat status;
	if (fstat(file->stream->fd, &status) < 0)
		return error_system(errno, "cannot read %s", file->stream->name);
	*size = status.st_size;
	if (*size < LARGEST_MAPPED)
		error_destroy(file_map(file->stream->fd, file->stream->name, &file->contents));
	return NULL;
}

static struct error *find_records(struct perf_file *file)
{
	struct stream *stream = file->stream;
	struct perf_header *header = &file->header;
	struct file_ends ends = { 0 };
	file->reader = (struct record_reader){ .name = stream->name,
					       .is_swapped = header->is_swapped,
					       .bytes = cursor_over(NULL, 0) };
	if (stream->is_file) {
		TRY(map_if_possible(file, &ends.size));
	} else if (!header->is_pipe) {
		/* The features come last and are needed first. */
		file->contents = stream_peek(stream, SIZE_MAX);
		TRY(stream_error(stream));
	}
	if (header->is_pipe && file->contents.size) {
		file->reader.bytes = cursor_at(file->contents, PERF_PIPE_HEADER_SIZE);
		return NULL;
	}
	if (header->is_pipe) {
		stream_consume(stream, PERF_PIPE_HEADER_SIZE);
		file->reader.stream = stream;
		return NULL;
	}
	if (file->contents.size)
		ends = (struct file_ends){ file->contents, file->contents, file->contents.size };
	else
		TRY(read_ends(file, &ends));
	TRY(error_context(perf_header_read_file(header, ends, stream->name), "cannot read %s",
			  stream->name));
	if (!file->contents.size)
		return stream_records(file);
	struct cursor data = cursor_at(file->contents, header->data.offset);
	file->reader.bytes = cursor_split(&data, header->data.size);
	return NULL;
}

struct error *perf_file_open(struct perf_file *file, struct stream *stream, const char *folder)
{
	file->stream = stream;
	perf_header_start(&file->header, stream_peek(stream, PERF_PIPE_HEADER_SIZE));
	note_capture_time(file);
	TRY(find_records(file));
	read_prelude(file);
	TRY(stream_error(stream));
	TRY(error_context(perf_header_finish(&file->header), "cannot read %s", stream->name));
	if (folder)
		return map_parts(file, folder);
	if (file->header.features[FEATURE_DIRECTORY].size)
		warning("%s is one part of a recording whose samples are in the files beside it: "
			"give their folder",
			stream->name);
	return NULL;
}

bool perf_file_next_part(struct perf_file *file, struct stored_record *record)
{
	while (file->parts_taken < file->parts.count) {
		record_reader_deinit(&file->reader);
		file->reader = (struct record_reader){
			.name = file->stream->name,
			.is_swapped = file->header.is_swapped,
			.bytes = cursor_at(file->parts.items[file->parts_taken++], 0),
		};
		if (record_reader_next(&file->reader, record))
			return true;
	}
	return false;
}

void perf_file_let_go_slowly(struct perf_file *file, size_t size)
{
	file->let_go = size;
	if (!file->stream->is_file)
		return;
	/* From the start, since a late record brings its page back. */
	madvise((void *)file->contents.data, size, MADV_DONTNEED);
	/* The descriptor's position tells how far the reading is, as it does for a stream. */
	lseek(file->stream->fd, (off_t)(size + PERF_FILE_LAG), SEEK_SET);
}

void perf_file_close(struct perf_file *file)
{
	vector_each(record, &file->prelude)
		block_release(record->block);
	vector_deinit(&file->prelude);
	vector_each(part, &file->parts)
		file_unmap(part);
	vector_deinit(&file->parts);
	record_reader_deinit(&file->reader);
	perf_header_deinit(&file->header);
	if (file->stream && file->stream->is_file)
		file_unmap(&file->contents);
}
