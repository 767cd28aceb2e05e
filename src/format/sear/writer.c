/* The sink that writes a .sear file. Samples wait in memory until their names have been written. */
#include "base/clock.h"
#include "format/sear/bodies.h"
#include "format/sear_file.h"

/* With the ticks' interval and the rings' delay, this keeps the file less than a second behind. */
#define FLUSH_INTERVAL (500 * NS_PER_MS)
#define MOST_CHUNK_ROWS 65536
#define MOST_CHUNK_PAYLOAD (16 * MIB)

struct index_entry {
	u64 offset;
	u64 first_time, last_time;
	u64 samples;
};

struct sear_writer {
	struct sink sink;
	struct output file;
	ZSTD_CCtx *zstd;
	u64 next_flush;
	struct names_writer names;
	struct output names_columns[NAMES_COLUMN_COUNT];

	/* The chunk of samples that is being filled. */
	struct output columns[SAMPLES_COLUMN_COUNT];
	struct samples_history history;
	struct index_entry entry;
	size_t rows, samples_at_last_task;

	struct output waiting; /* whole chunks of samples */
	VECTOR(struct index_entry) index;
	size_t first_waiting_entry;
};

static struct error *close_samples(struct sear_writer *writer)
{
	if (!writer->rows)
		return NULL;
	writer->entry.offset = writer->waiting.size;
	vector_push(&writer->index, writer->entry);
	writer->entry = (struct index_entry){ 0 };
	writer->history = (struct samples_history){ 0 };
	writer->rows = writer->samples_at_last_task = 0;
	return chunk_write(writer->zstd, CHUNK_SAMPLES, writer->columns, SAMPLES_COLUMN_COUNT,
			   &writer->waiting);
}

u64 sear_writer_size(const struct sear_writer *writer)
{
	return writer->file.written + writer->file.size;
}

static struct error *flush(struct sear_writer *writer, const struct profile *profile)
{
	writer->next_flush = clock_now() + FLUSH_INTERVAL;
	TRY(close_samples(writer));
	names_write(&writer->names, profile, writer->names_columns);
	TRY(chunk_write(writer->zstd, CHUNK_NAMES, writer->names_columns, NAMES_COLUMN_COUNT,
			&writer->file));
	for (; writer->first_waiting_entry < writer->index.count; writer->first_waiting_entry++)
		writer->index.items[writer->first_waiting_entry].offset += sear_writer_size(writer);
	output_bytes(&writer->file, writer->waiting.data, writer->waiting.size);
	writer->waiting.size = 0;
	return output_flush(&writer->file);
}

static struct error *count_row(struct sear_writer *writer, const struct profile *profile)
{
	if (++writer->rows < MOST_CHUNK_ROWS &&
	    writer->columns[SAMPLES_PAYLOADS].size < MOST_CHUNK_PAYLOAD)
		return NULL;
	return writer->sink.needs_names ? flush(writer, profile) : close_samples(writer);
}

static void write_payload(const struct payload *payload, u32 frame_base, struct output *column)
{
	output_uleb(column, payload->address);
	output_uleb(column, payload->physical_address);
	output_uleb(column, payload->latency);
	output_uleb(column, payload->data_source);
	output_uleb(column, payload->raw.size);
	output_bytes(column, payload->raw.data, payload->raw.size);
	output_uleb(column, payload->branch_count);
	for (size_t i = 0; i < payload->branch_count; i++) {
		const struct branch *branch = &payload->branches[i];
		output_uleb(column, branch->from);
		output_zigzag(column, (s64)(branch->to - branch->from));
		output_uleb(column, branch->flags);
		output_uleb(column, id_in_file(frame_base, branch->from_frame));
		output_uleb(column, id_in_file(frame_base, branch->to_frame));
	}
}

static void write_sample(struct sear_writer *writer, const struct sample *sample)
{
	struct output *columns = writer->columns;
	struct samples_history *history = &writer->history;
	const struct id_bases *bases = &writer->names.bases;
	u32 stack = id_in_file(bases->stacks, sample->stack);
	output_uleb(&columns[SAMPLES_EVENTS], sample->event << SAMPLE_FLAG_BITS |
						      (sample->payload ? SAMPLE_HAS_PAYLOAD : 0) |
						      (sample->is_sum ? SAMPLE_IS_SUM : 0));
	output_zigzag(&columns[SAMPLES_CPUS], sample->cpu);
	output_zigzag(&columns[SAMPLES_TIMES],
		      (s64)(sample->time - predicted_time(history, sample->cpu)));
	output_zigzag(&columns[SAMPLES_WEIGHTS], (s64)(sample->weight - history->weight));
	output_uleb(&columns[SAMPLES_THREADS], id_in_file(bases->threads, sample->thread));
	output_zigzag(&columns[SAMPLES_STACKS], (s64)stack - history->highest_stack);
	if (sample->payload)
		write_payload(sample->payload, bases->frames, &columns[SAMPLES_PAYLOADS]);
	note_time(history, sample->cpu, sample->time);
	history->weight = sample->weight;
	history->highest_stack = MAX(history->highest_stack, stack);
	struct index_entry *entry = &writer->entry;
	entry->first_time = entry->samples++ ? MIN(entry->first_time, sample->time) : sample->time;
	entry->last_time = MAX(entry->last_time, sample->time);
}

static struct error *take_samples(struct sink *sink, struct profile *profile,
				  const struct sample *samples, size_t count)
{
	struct sear_writer *writer = CONTAINER_OF(sink, struct sear_writer, sink);
	for (size_t i = 0; i < count; i++) {
		write_sample(writer, &samples[i]);
		TRY(count_row(writer, profile));
	}
	return NULL;
}

static struct error *take_task_event(struct sink *sink, struct profile *profile,
				     const struct task_event *event)
{
	struct sear_writer *writer = CONTAINER_OF(sink, struct sear_writer, sink);
	struct output *column = &writer->columns[SAMPLES_TASK_EVENTS];
	const struct id_bases *bases = &writer->names.bases;
	output_uleb(column, writer->entry.samples - writer->samples_at_last_task);
	writer->samples_at_last_task = writer->entry.samples;
	output_uleb(column, event->kind);
	output_uleb(column, (event->is_exec ? TASK_IS_EXEC : 0) |
				    (event->is_synthetic ? TASK_IS_SYNTHETIC : 0) |
				    (event->is_out ? TASK_IS_OUT : 0) |
				    (event->is_preempted ? TASK_IS_PREEMPTED : 0) |
				    (event->is_data ? TASK_IS_DATA : 0));
	output_zigzag(column, (s64)(event->time - writer->history.task_time));
	writer->history.task_time = event->time;
	output_zigzag(column, event->cpu);
	output_uleb(column, id_in_file(bases->threads, event->thread));
	output_uleb(column, id_in_file(bases->threads, event->other_thread));
	if (event->kind == RECORD_MAPPING) {
		output_uleb(column, id_in_file(bases->images, event->image));
		output_uleb(column, event->start);
		output_uleb(column, event->size);
		output_uleb(column, event->offset);
	} else if (event->kind == RECORD_LOST || event->kind == RECORD_THROTTLE) {
		output_uleb(column, event->event);
		output_uleb(column, event->count);
	}
	return count_row(writer, profile);
}

static struct error *tick(struct sink *sink, struct profile *profile)
{
	struct sear_writer *writer = CONTAINER_OF(sink, struct sear_writer, sink);
	return clock_now() >= writer->next_flush ? flush(writer, profile) : NULL;
}

static struct error *write_rest(struct sear_writer *writer, const struct profile *profile)
{
	TRY(flush(writer, profile));
	return profile->code ? bodies_write(writer->zstd, profile->code, writer->names.bases.images,
					    &writer->file) :
			       NULL;
}

static struct error *go_on_renewed(struct sink *sink, struct profile_copier *copier)
{
	struct sear_writer *writer = CONTAINER_OF(sink, struct sear_writer, sink);
	TRY(write_rest(writer, copier->from));
	names_writer_renew(&writer->names, copier);
	return NULL;
}

struct sear_writer *sear_writer_create(int fd, const char *name)
{
	struct sear_writer *writer = NEW(struct sear_writer);
	writer->sink = (struct sink){ .samples = take_samples,
				      .task_event = take_task_event,
				      .tick = tick,
				      .renewed = go_on_renewed };
	writer->file = output_to(fd, name);
	writer->waiting = OUTPUT_IN_MEMORY;
	for (size_t i = 0; i < NAMES_COLUMN_COUNT; i++)
		writer->names_columns[i] = OUTPUT_IN_MEMORY;
	for (size_t i = 0; i < SAMPLES_COLUMN_COUNT; i++)
		writer->columns[i] = OUTPUT_IN_MEMORY;
	writer->zstd = ZSTD_createCCtx();
	if (!writer->zstd)
		memory_exhausted();
	output_bytes(&writer->file, SEAR_MAGIC, SEAR_MAGIC_SIZE);
	output_u32(&writer->file, SEAR_FORMAT_VERSION);
	return writer;
}

struct sink *sear_writer_sink(struct sear_writer *writer)
{
	return &writer->sink;
}

struct error *sear_writer_finish(struct sear_writer *writer, const struct profile *profile)
{
	TRY(write_rest(writer, profile));
	AUTO_OUTPUT struct output column = OUTPUT_IN_MEMORY;
	vector_each(entry, &writer->index) {
		output_uleb(&column, entry->offset);
		output_uleb(&column, entry->first_time);
		output_uleb(&column, entry->last_time - entry->first_time);
		output_uleb(&column, entry->samples);
	}
	u64 index_offset = sear_writer_size(writer);
	TRY(chunk_write(writer->zstd, CHUNK_INDEX, &column, 1, &writer->file));
	chunk_write_end(index_offset, &writer->file);
	return output_flush(&writer->file);
}

void sear_writer_destroy(struct sear_writer *writer)
{
	if (!writer)
		return;
	for (size_t i = 0; i < NAMES_COLUMN_COUNT; i++)
		output_deinit(&writer->names_columns[i]);
	for (size_t i = 0; i < SAMPLES_COLUMN_COUNT; i++)
		output_deinit(&writer->columns[i]);
	output_deinit(&writer->waiting);
	output_deinit(&writer->file);
	vector_deinit(&writer->index);
	names_writer_deinit(&writer->names);
	ZSTD_freeCCtx(writer->zstd);
	free(writer);
}
