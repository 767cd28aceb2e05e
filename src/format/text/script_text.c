/* Reads the output of `perf script`. script_line.h shows a sample. */
#include "base/text.h"
#include "format/limits.h"
#include "format/text/script_frames.h"
#include "format/text/text_file.h"

#define BATCH_SIZE 1024
#define MOST_FACTS 64
#define UNNAMED_EVENT "samples"

struct script_reader {
	struct line_reader lines;
	const struct text_shape *shape;
	struct profile *profile;
	struct sink *sink;
	struct script_frames frames;
	struct span_map names; /* string ids by the bytes in the file */
	struct arena name_bytes;
	struct id_map events; /* by name */
	struct id_map threads; /* by name and tid */
	struct id_map identities; /* by tid */
	size_t fact_count;
	struct error *error;

	/* The sample being read. */
	bool is_in_sample;
	struct sample sample;
	u32_vector sample_frames;
	struct output rest;
	u64 last_skipped_line;

	VECTOR(struct sample) batch;
};

static u32 add_name(struct script_reader *reader, struct slice name)
{
	const u32 *known = span_map_find(&reader->names, slice_bytes(name));
	if (known)
		return *known;
	struct bytes key = { arena_copy(&reader->name_bytes, name.start, slice_size(name)),
			     slice_size(name) };
	return *span_map_insert(&reader->names, key, NULL) =
		       text_add_name(&reader->profile->strings, name);
}

static u32 add_thread(struct script_reader *reader, const struct script_heading *heading)
{
	struct profile *profile = reader->profile;
	if (!slice_size(heading->thread) && heading->tid < 0)
		return 0;
	u32 name = add_name(reader, heading->thread);
	u32 *row = id_map_insert(&reader->threads, pair_key(name, heading->tid), NULL);
	if (*row && profile->threads.items[*row].pid == heading->pid)
		return *row;
	if (!name) {
		AUTO_FREE char *stand_in = text_format(":%d", heading->tid);
		name = string_pool_add(&profile->strings, stand_in);
	}
	/* Without ids, each name is a thread and a process of its own. */
	u64 unknown = heading->tid < 0 ? name : 0;
	const u32 *process = id_map_find(&reader->identities, pair_key(~unknown, heading->pid));
	const u32 *identity = id_map_find(&reader->identities, pair_key(unknown, heading->tid));
	*row = profile_add_thread(profile, (struct thread){ heading->pid, heading->tid, name,
							    identity ? *identity : 0,
							    process ? *process : 0 });
	const struct thread *thread = &profile->threads.items[*row];
	*id_map_insert(&reader->identities, pair_key(~unknown, heading->pid), NULL) =
		thread->process;
	*id_map_insert(&reader->identities, pair_key(unknown, heading->tid), NULL) =
		thread->identity;
	return *row;
}

static struct perf_event_attr guess_attr(const char *name, const struct script_heading *heading)
{
	struct perf_event_attr attr = {
		.size = sizeof attr,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       (heading->has_time ? PERF_SAMPLE_TIME : 0) |
			       (heading->cpu >= 0 ? PERF_SAMPLE_CPU : 0) |
			       (heading->has_period ? PERF_SAMPLE_PERIOD : 0),
		.sample_period = 1,
	};
	/* Only with periods are a clock's weights nanoseconds. */
	bool is_task_clock = text_starts_with(name, "task-clock");
	if (heading->has_period && (is_task_clock || text_starts_with(name, "cpu-clock"))) {
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = is_task_clock ? PERF_COUNT_SW_TASK_CLOCK : PERF_COUNT_SW_CPU_CLOCK;
	}
	return attr;
}

static u32 add_event(struct script_reader *reader, const struct script_heading *heading)
{
	struct profile *profile = reader->profile;
	u32 name = add_name(reader,
			    slice_size(heading->event) ? heading->event : slice_of(UNNAMED_EVENT));
	bool added;
	u32 *index = id_map_insert(&reader->events, name, &added);
	if (added && profile->events.count >= MOST_EVENTS) {
		reader->error =
			error_new("%s: line %" PRIu64 ": there are more than %d events",
				  reader->lines.stream->name, reader->lines.number, MOST_EVENTS);
	} else if (added) {
		struct event event = { .name = (char *)profile_text(profile, name) };
		event.attr = guess_attr(event.name, heading);
		*index = profile_add_event(profile, &event, false, false);
	}
	return *index;
}

static void deliver_batch(struct script_reader *reader)
{
	if (!reader->error)
		reader->error = profile_deliver(reader->profile, reader->sink, reader->batch.items,
						reader->batch.count);
	reader->batch.count = 0;
}

static u32 find_or_add_frame(struct script_reader *reader, struct slice line)
{
	u32 frame = script_frames_find(&reader->frames, line);
	return frame ? frame : script_frames_add(&reader->frames, line);
}

static void finish_sample(struct script_reader *reader)
{
	if (!reader->is_in_sample)
		return;
	reader->is_in_sample = false;
	struct profile *profile = reader->profile;
	struct sample *sample = &reader->sample;
	u32_vector *frames = &reader->sample_frames;
	if (frames->count) {
		profile->totals.items[sample->event].has_stacks = true;
		profile->events.items[sample->event].attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	} else if (reader->rest.size) {
		struct slice rest = { reader->rest.data, reader->rest.data + reader->rest.size };
		u32 frame = find_or_add_frame(reader, script_frame_in_rest(rest));
		if (frame)
			vector_push(frames, frame);
	}
	sample->stack = script_frames_stack(&reader->frames, frames->items, frames->count);
	vector_push(&reader->batch, *sample);
	if (reader->batch.count == BATCH_SIZE)
		deliver_batch(reader);
}

/* `perf script --show-lost-events` and its kin print records that are not samples. */
static void read_other_record(struct script_reader *reader, struct slice record)
{
	static const char lost[] = "PERF_RECORD_LOST lost ";
	if (!slice_starts_with(record, lost))
		return;
	AUTO_FREE char *text = text_copy_sized(record.start, slice_size(record));
	reader->profile->lost += strtoull(text + strlen(lost), NULL, 10);
}

static void start_sample(struct script_reader *reader, const struct script_heading *heading)
{
	finish_sample(reader);
	if (UNLIKELY(!slice_size(heading->event)) &&
	    slice_starts_with(slice_trim(heading->rest), "PERF_RECORD_")) {
		read_other_record(reader, slice_trim(heading->rest));
		return;
	}
	reader->sample = (struct sample){
		.time = heading->has_time ? heading->time : 0,
		.weight = heading->has_period ? heading->period : 1,
		.thread = add_thread(reader, heading),
		.cpu = heading->cpu,
		.event = add_event(reader, heading),
	};
	reader->is_in_sample = true;
	reader->sample_frames.count = 0;
	reader->rest.size = 0;
	output_bytes(&reader->rest, heading->rest.start, slice_size(heading->rest));
}

/* "# hostname : NAME", from `perf script --header`. */
static void read_comment(struct script_reader *reader, struct slice line)
{
	const char *colon = slice_find(line, ": ");
	if (!colon || reader->fact_count == MOST_FACTS)
		return;
	const char *name =
		profile_text(reader->profile,
			     add_name(reader, slice_trim((struct slice){ line.start + 1, colon })));
	static const char *const wanted[] = {
		FACT_CAPTURED, FACT_HOSTNAME,	 FACT_RELEASE,	      "perf version",
		FACT_ARCH,     FACT_CPUS_ONLINE, FACT_CPUS_AVAILABLE, FACT_CPU,
		"cpuid",       FACT_MEMORY,	 FACT_COMMAND_LINE,
	};
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		if (text_equal(name, wanted[i])) {
			facts_add(&reader->profile->facts, name, "%.*s",
				  (int)(line.end - colon - 2), colon + 2);
			reader->fact_count++;
		}
	}
}

static bool read_source_line(struct script_reader *reader, struct slice line)
{
	struct slice file;
	u32 number;
	if (!reader->is_in_sample || !script_parse_source_line(line, &file, &number))
		return false;
	if (!reader->sample_frames.count)
		return true;
	struct profile *profile = reader->profile;
	const struct frame *frame = &profile->frames.items[*vector_last(&reader->sample_frames)];
	struct location *location = &profile->locations.items[frame->first_location];
	location->file = add_name(reader, file);
	location->line = number;
	return true;
}

/* Without a time, a frame such as "4005b1 Stub: name" looks like a heading with no thread. */
static bool read_heading(struct script_reader *reader, struct slice line)
{
	struct script_heading heading;
	if (*line.start == '\t' || !script_parse_heading(line, &heading) ||
	    (reader->is_in_sample && !reader->rest.size && !heading.has_time &&
	     !slice_size(heading.thread)))
		return false;
	start_sample(reader, &heading);
	return true;
}

static bool read_frame(struct script_reader *reader, struct slice line)
{
	u32 frame = reader->is_in_sample ? find_or_add_frame(reader, line) : 0;
	if (frame)
		vector_push(&reader->sample_frames, frame);
	return frame != 0;
}

/* Text made with `-F comm,ip,sym` or less: only indentation sets frames apart. */
static bool read_bare_line(struct script_reader *reader, struct slice line)
{
	if (reader->is_in_sample && !reader->rest.size && is_blank(*line.start))
		return read_frame(reader, line) || read_source_line(reader, line);
	struct script_heading heading;
	if (*line.start == '\t') {
		script_parse_bare_heading(slice_of(""), &heading);
		start_sample(reader, &heading);
		return read_frame(reader, line);
	}
	/* Without stacks, a sample is one line. */
	struct slice frame = script_frame_in_rest(line);
	if (!slice_size(frame) && (reader->is_in_sample || is_blank(*line.start)))
		return false;
	script_parse_bare_heading((struct slice){ line.start, frame.start }, &heading);
	heading.rest = slice_size(frame) ? line : frame;
	start_sample(reader, &heading);
	return true;
}

static bool read_new_line(struct script_reader *reader, struct slice line)
{
	if (slice_starts_with(line, "# ") || slice_equal(line, "#")) {
		read_comment(reader, line);
		return true;
	}
	if (!reader->shape->has_headings)
		return *line.start == '#' || read_bare_line(reader, line);
	return read_heading(reader, line) || read_frame(reader, line) ||
	       read_source_line(reader, line) || *line.start == '#' ||
	       slice_starts_with(line, "PERF_RECORD_");
}

static void read_line(struct script_reader *reader, struct slice line)
{
	if (!slice_size(line)) {
		/* A warning that was mixed into a stack may have empty lines of its own. */
		if (reader->last_skipped_line + 1 != reader->lines.number)
			finish_sample(reader);
		return;
	}
	u32 frame = reader->is_in_sample ? script_frames_find(&reader->frames, line) : 0;
	if (frame) {
		vector_push(&reader->sample_frames, frame);
	} else if (!read_new_line(reader, line)) {
		line_reader_skip(&reader->lines, line);
		reader->last_skipped_line = reader->lines.number;
	}
}

struct error *script_text_read(struct stream *stream, const struct text_shape *shape,
			       const struct naming_options *naming, struct profile *profile,
			       struct sink *sink)
{
	struct script_reader reader = {
		.shape = shape,
		.profile = profile,
		.sink = sink,
		.frames = { profile, shape->has_modules, naming->no_inline },
		.rest = OUTPUT_IN_MEMORY,
	};
	line_reader_init(&reader.lines, stream, shape->encoding);
	struct slice line;
	while (!reader.error && !sink->is_done && line_reader_next(&reader.lines, &line)) {
		read_line(&reader, line);
		if (UNLIKELY(reader.sample_frames.count > DEEPEST_STACK) && !reader.error)
			reader.error = line_reader_refuse_depth(&reader.lines);
	}
	finish_sample(&reader);
	deliver_batch(&reader);
	if (!profile->events.count)
		profile_add_event(profile, &(struct event){ .name = UNNAMED_EVENT }, false, false);

	script_frames_deinit(&reader.frames);
	span_map_deinit(&reader.names);
	arena_deinit(&reader.name_bytes);
	id_map_deinit(&reader.events);
	id_map_deinit(&reader.threads);
	id_map_deinit(&reader.identities);
	vector_deinit(&reader.sample_frames);
	output_deinit(&reader.rest);
	vector_deinit(&reader.batch);
	return error_first(reader.error, line_reader_finish(&reader.lines));
}
