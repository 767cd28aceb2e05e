/* Reads a .sear file from start to end, as far as it is sound. */
#include "format/sear/bodies.h"
#include "format/sear/limits.h"
#include "format/sear_file.h"
#include "profile/renamer.h"

#define DELIVERY_SIZE 1024

struct reader {
	struct stream *stream;
	struct profile *profile;
	struct sink *sink;
	ZSTD_DCtx *zstd;
	struct output buffer;
	struct names_reader names;
	struct renamer renamer;
	struct sear_limits limits;
	struct cursor columns[SAMPLES_COLUMN_COUNT];
	struct samples_history history;
	struct arena payloads;
	bool is_damaged;
};

bool sear_file_recognise(struct bytes start)
{
	return start.size >= SEAR_MAGIC_SIZE &&
	       memcmp(start.data, SEAR_MAGIC, SEAR_MAGIC_SIZE) == 0;
}

static const struct payload *read_payload(struct reader *reader)
{
	struct cursor *column = &reader->columns[SAMPLES_PAYLOADS];
	struct payload *payload = arena_allocate(&reader->payloads, sizeof *payload);
	payload->address = cursor_uleb(column);
	payload->physical_address = cursor_uleb(column);
	payload->latency = cursor_uleb(column);
	payload->data_source = cursor_uleb(column);
	payload->raw = cursor_bytes(column, cursor_uleb(column));
	u64 count = cursor_uleb(column);
	if (count > UINT16_MAX || count > cursor_left(column)) {
		cursor_fail(column);
		count = 0;
	}
	struct branch *branches = arena_allocate(&reader->payloads, count * sizeof *branches);
	for (struct branch *branch = branches; branch < branches + count; branch++) {
		branch->from = cursor_uleb(column);
		branch->to = branch->from + cursor_zigzag(column);
		branch->flags = cursor_uleb(column);
		branch->from_frame = ranged_id(reader->names.frames, cursor_uleb(column), column);
		branch->to_frame = ranged_id(reader->names.frames, cursor_uleb(column), column);
	}
	payload->branches = branches;
	payload->branch_count = count;
	return payload;
}

static void read_sample(struct reader *reader, struct sample *sample)
{
	struct cursor *columns = reader->columns;
	struct cursor *events = &columns[SAMPLES_EVENTS];
	struct samples_history *history = &reader->history;
	u64 head = cursor_uleb(events);
	sample->event = mapped_id(&reader->names.events, head >> SAMPLE_FLAG_BITS, events);
	sample->is_sum = head & SAMPLE_IS_SUM;
	sample->cpu = (s32)cursor_zigzag(&columns[SAMPLES_CPUS]);
	sample->time =
		predicted_time(history, sample->cpu) + cursor_zigzag(&columns[SAMPLES_TIMES]);
	note_time(history, sample->cpu, sample->time);
	history->weight += cursor_zigzag(&columns[SAMPLES_WEIGHTS]);
	sample->weight = history->weight;
	sample->thread =
		ranged_id(reader->names.threads, cursor_uleb(&columns[SAMPLES_THREADS]), events);
	u64 stack = history->highest_stack + (u64)cursor_zigzag(&columns[SAMPLES_STACKS]);
	sample->stack = ranged_id(reader->names.stacks, stack, events);
	history->highest_stack = MAX(history->highest_stack, stack);
	sample->payload = head & SAMPLE_HAS_PAYLOAD ? read_payload(reader) : NULL;
}

/* At most `wanted`, and no more than the chunk has left. */
static struct error *deliver_samples(struct reader *reader, u64 wanted)
{
	struct sample samples[DELIVERY_SIZE];
	while (wanted && cursor_left(&reader->columns[SAMPLES_EVENTS]) && !reader->is_damaged) {
		size_t count = 0;
		for (; wanted && count < DELIVERY_SIZE &&
		       cursor_left(&reader->columns[SAMPLES_EVENTS]);
		     wanted--)
			read_sample(reader, &samples[count++]);
		reader->is_damaged = any_failed(reader->columns, SAMPLES_COLUMN_COUNT);
		if (!reader->is_damaged)
			TRY(profile_deliver(reader->profile, reader->sink, samples, count));
		arena_clear(&reader->payloads);
	}
	return NULL;
}

static struct task_event read_task_event(struct reader *reader, struct cursor *column)
{
	u64 kind = cursor_uleb(column);
	u64 flags = cursor_uleb(column);
	if (kind < RECORD_MAPPING || kind > RECORD_THROTTLE) {
		cursor_fail(column);
		return (struct task_event){ 0 };
	}
	reader->history.task_time += cursor_zigzag(column);
	struct task_event event = {
		.kind = kind,
		.time = reader->history.task_time,
		.is_exec = flags & TASK_IS_EXEC,
		.is_synthetic = flags & TASK_IS_SYNTHETIC,
		.is_out = flags & TASK_IS_OUT,
		.is_preempted = flags & TASK_IS_PREEMPTED,
		.is_data = flags & TASK_IS_DATA,
	};
	event.cpu = (s32)cursor_zigzag(column);
	event.thread = ranged_id(reader->names.threads, cursor_uleb(column), column);
	event.other_thread = ranged_id(reader->names.threads, cursor_uleb(column), column);
	if (kind == RECORD_MAPPING) {
		event.image = mapped_id(&reader->names.images, cursor_uleb(column), column);
		event.start = cursor_uleb(column);
		event.size = cursor_uleb(column);
		event.offset = cursor_uleb(column);
	} else if (kind == RECORD_LOST || kind == RECORD_THROTTLE) {
		event.event = mapped_id(&reader->names.events, cursor_uleb(column), column);
		event.count = cursor_uleb(column);
	}
	return event;
}

static struct error *read_samples(struct reader *reader)
{
	struct cursor *tasks = &reader->columns[SAMPLES_TASK_EVENTS];
	reader->history = (struct samples_history){ 0 };
	while (cursor_left(tasks) && !reader->is_damaged) {
		TRY(deliver_samples(reader, cursor_uleb(tasks)));
		struct task_event event = read_task_event(reader, tasks);
		reader->is_damaged |= tasks->failed;
		if (!reader->is_damaged)
			TRY(profile_deliver_task(reader->profile, reader->sink, &event));
	}
	return deliver_samples(reader, UINT64_MAX);
}

static struct error *read_names(struct reader *reader, const struct chunk *chunk)
{
	struct cursor columns[NAMES_COLUMN_COUNT];
	reader->is_damaged =
		!chunk_expand(reader->zstd, chunk, &reader->buffer, columns, NAMES_COLUMN_COUNT);
	if (reader->is_damaged)
		return NULL;
	TRY(sear_limits_admit_names(&reader->limits, columns));
	reader->is_damaged = !names_read(&reader->names, columns);
	renamer_run(&reader->renamer);
	return sear_limits_check_tables(&reader->limits, reader->profile);
}

static struct error *read_chunk(struct reader *reader, const struct chunk *chunk)
{
	TRY(sear_limits_admit_chunk(&reader->limits, chunk, reader->stream->position));
	if (chunk->type == CHUNK_NAMES) {
		TRY(read_names(reader, chunk));
	} else if (chunk->type == CHUNK_SAMPLES) {
		reader->is_damaged = !chunk_expand(reader->zstd, chunk, &reader->buffer,
						   reader->columns, SAMPLES_COLUMN_COUNT);
		if (!reader->is_damaged)
			return read_samples(reader);
	} else if (chunk->type == CHUNK_BODIES && reader->profile->code) {
		reader->is_damaged = !bodies_read(reader->zstd, chunk, &reader->buffer,
						  &reader->names.images, reader->profile->code);
	}
	return NULL;
}

static struct error *stop_early(const struct reader *reader, enum chunk_status status, u64 position)
{
	const char *name = reader->stream->name;
	TRY(stream_error(reader->stream));
	AUTO_FREE char *what =
		status == CHUNK_IS_DAMAGED ?
			text_format("%s is damaged at byte %" PRIu64, name, position) :
			text_format(
				"%s is incomplete (still being written, or cut short) after byte %" PRIu64,
				name, position);
	if (!reader->names.events.count)
		return error_new("%s, before its first sample", what);
	warning("%s; showing what comes before", what);
	return NULL;
}

static struct error *read_chunks(struct reader *reader)
{
	while (!reader->sink->is_done) {
		u64 position = reader->stream->position;
		struct chunk chunk;
		enum chunk_status status = chunk_read(reader->stream, &chunk);
		if (status != CHUNK_IS_WHOLE)
			return stop_early(reader, status, position);
		if (chunk.type == CHUNK_END)
			break;
		TRY(read_chunk(reader, &chunk));
		if (reader->is_damaged)
			return stop_early(reader, CHUNK_IS_DAMAGED, position);
	}
	if (!reader->names.events.count)
		return error_new("%s names no event", reader->stream->name);
	return NULL;
}

struct error *sear_file_read(struct stream *stream, const struct naming_options *naming,
			     struct profile *profile, struct sink *sink)
{
	struct cursor header = cursor_at(stream_peek(stream, SEAR_HEADER_SIZE), SEAR_MAGIC_SIZE);
	u32 version = cursor_u32(&header);
	if (header.failed)
		return error_new("%s is cut short, within its header", stream->name);
	if (version != SEAR_FORMAT_VERSION)
		return error_hint(error_new("%s has format version %u, and this sear reads %d",
					    stream->name, version, SEAR_FORMAT_VERSION),
				  "use the sear that wrote it, or a newer one");
	stream_consume(stream, SEAR_HEADER_SIZE);
	if (naming->no_demangle)
		warning("%s holds its names demangled, so --no-demangle changes nothing",
			stream->name);
	struct reader reader = { stream, profile, sink, ZSTD_createDCtx(), OUTPUT_IN_MEMORY };
	if (!reader.zstd)
		memory_exhausted();
	sear_limits_init(&reader.limits, stream->name, profile);
	names_reader_init(&reader.names, profile, naming->no_inline);
	renamer_init(&reader.renamer, profile, naming);
	struct error *error = read_chunks(&reader);
	renamer_report(&reader.renamer);
	renamer_deinit(&reader.renamer);
	sear_limits_deinit(&reader.limits);
	names_reader_deinit(&reader.names);
	arena_deinit(&reader.payloads);
	output_deinit(&reader.buffer);
	ZSTD_freeDCtx(reader.zstd);
	return error;
}
