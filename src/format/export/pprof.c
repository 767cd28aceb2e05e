/* pprof's profile.proto, gzipped. Its few messages need only varints and length-prefixed bytes. */
#include <libdeflate.h>

#include "base/escape.h"
#include "format/export/writers.h"

/* Field numbers. */
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION };
enum { PROFILE_FUNCTION = 5, PROFILE_STRING, PROFILE_DURATION = 10, PROFILE_DEFAULT_TYPE = 14 };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { MAPPING_ID = 1, MAPPING_LIMIT = 3, MAPPING_PATH = 5, MAPPING_BUILD_ID };
enum { MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_INLINES = 10 };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };

/* The samples of one event with one stack in one thread. */
struct total {
	const struct sample *first;
	u64 samples, weight;
};

struct writer {
	const struct profile *profile;
	struct output whole, message, part, text;
	struct string_pool strings;
	struct id_map functions; /* by function and file */
	VECTOR(struct total) totals;
	u32_vector columns; /* by event: its place among those that have samples, plus 1 */
	u32 column_count;
	bool *uses_frame;
	u32 *image_frames;
};

static void put_number(struct output *to, unsigned field, u64 value)
{
	output_uleb(to, field << 3);
	output_uleb(to, value);
}

static void put_bytes(struct output *to, unsigned field, const void *data, size_t size)
{
	output_uleb(to, field << 3 | 2);
	output_uleb(to, size);
	output_bytes(to, data, size);
}

/* Empties `message` for the next one. */
static void put_message(struct output *to, unsigned field, struct output *message)
{
	put_bytes(to, field, message->data, message->size);
	message->size = 0;
}

/* Strings must be valid UTF-8, and pprof prints them to a terminal as they are. */
static void put_text(struct writer *writer, struct output *to, unsigned field, const char *text)
{
	writer->text.size = 0;
	output_printable(&writer->text, text);
	put_number(to, field, string_pool_add(&writer->strings, output_contents(&writer->text)));
}

static void add_up(struct writer *writer, const struct sample_log *log)
{
	CLEANUP(id_map_deinit) struct id_map contexts = { 0 };
	CLEANUP(id_map_deinit) struct id_map rows = { 0 };
	vector_each(sample, &log->samples) {
		u32 *context =
			id_map_insert(&contexts, pair_key(sample->thread, sample->event), NULL);
		if (!*context)
			*context = contexts.count;
		u32 *row = id_map_insert(&rows, pair_key(*context, sample->stack), NULL);
		if (!*row) {
			vector_push(&writer->totals, (struct total){ .first = sample });
			*row = writer->totals.count;
			*vector_at(&writer->columns, sample->event) = 1;
		}
		writer->totals.items[*row - 1].samples += sample_count(sample);
		writer->totals.items[*row - 1].weight += sample->weight;
	}
}

static void write_type(struct writer *writer, const char *name, const char *unit)
{
	put_text(writer, &writer->message, TYPE_NAME, name);
	put_text(writer, &writer->message, TYPE_UNIT, unit);
	put_message(&writer->whole, PROFILE_SAMPLE_TYPE, &writer->message);
}

/* The count of samples comes first, then the weight of each event. */
static void write_types(struct writer *writer, const struct sample_log *log)
{
	write_type(writer, "samples", "count");
	for (size_t event = 0; event < writer->columns.count; event++) {
		if (!writer->columns.items[event])
			continue;
		const char *name = writer->profile->events.items[event].name;
		bool is_time = sample_log_weighs_time(log, writer->profile, event);
		write_type(writer, *name ? name : "weight", is_time ? "nanoseconds" : "count");
		if (!writer->column_count)
			put_text(writer, &writer->whole, PROFILE_DEFAULT_TYPE,
				 *name ? name : "weight");
		writer->columns.items[event] = ++writer->column_count;
	}
}

static void write_label(struct writer *writer, const char *key, const char *text)
{
	put_text(writer, &writer->part, LABEL_KEY, key);
	put_text(writer, &writer->part, LABEL_TEXT, text);
	put_message(&writer->message, SAMPLE_LABEL, &writer->part);
}

/* Ids are text, because pprof scales a numeric label as if it were a size. */
static void write_labels(struct writer *writer, const struct thread *thread)
{
	const struct profile *profile = writer->profile;
	AUTO_FREE char *pid = text_format("%d", thread->pid);
	AUTO_FREE char *tid = text_format("%d", thread->tid);
	write_label(writer, "thread", profile_text(profile, thread->name));
	write_label(writer, "pid", pid);
	write_label(writer, "tid", tid);
	if (thread->container) {
		const struct container *container = &profile->containers.items[thread->container];
		u32 name = container->name ? container->name : container->id;
		write_label(writer, "container", profile_text(profile, name));
	}
}

static void write_sample(struct writer *writer, const struct total *total)
{
	const struct profile *profile = writer->profile;
	for (u32 stack = total->first->stack; stack; stack = profile->stacks.items[stack].parent) {
		u32 frame = profile->stacks.items[stack].frame;
		writer->uses_frame[frame] = true;
		output_uleb(&writer->part, frame + 1);
	}
	put_message(&writer->message, SAMPLE_LOCATIONS, &writer->part);
	output_uleb(&writer->part, total->samples);
	u32 own_column = writer->columns.items[total->first->event];
	for (u32 column = 1; column <= writer->column_count; column++)
		output_uleb(&writer->part, column == own_column ? total->weight : 0);
	put_message(&writer->message, SAMPLE_VALUES, &writer->part);
	if (total->first->thread)
		write_labels(writer, &profile->threads.items[total->first->thread]);
	put_message(&writer->whole, PROFILE_SAMPLE, &writer->message);
}

/* With no system name beside it, pprof takes a name as demangled and leaves it whole. */
static u32 find_function(struct writer *writer, const struct location *location)
{
	const struct profile *profile = writer->profile;
	u32 *id = id_map_insert(&writer->functions, pair_key(location->function, location->file),
				NULL);
	if (!*id) {
		*id = writer->functions.count;
		struct output *part = &writer->part;
		put_number(part, FUNCTION_ID, *id);
		put_text(writer, part, FUNCTION_NAME, function_name(profile, location->function));
		put_text(writer, part, FUNCTION_FILE, profile_text(profile, location->file));
		put_message(&writer->whole, PROFILE_FUNCTION, part);
	}
	return *id;
}

static void write_location(struct writer *writer, u32 id)
{
	const struct frame *frame = &writer->profile->frames.items[id];
	put_number(&writer->message, LOCATION_ID, id + 1);
	if (frame->kind != CODE_TRUNCATED) {
		writer->image_frames[frame->image]++;
		put_number(&writer->message, LOCATION_MAPPING, frame->image + 1);
		put_number(&writer->message, LOCATION_ADDRESS, frame->offset);
	}
	for (u32 i = 0; i < frame->location_count; i++) {
		const struct location *location = &frame_locations(writer->profile, frame)[i];
		u32 function = find_function(writer, location);
		put_number(&writer->part, LINE_FUNCTION, function);
		put_number(&writer->part, LINE_NUMBER, location->line);
		put_message(&writer->message, LOCATION_LINE, &writer->part);
	}
	put_message(&writer->whole, PROFILE_LOCATION, &writer->message);
}

/* Each image is mapped at 0, so an address is an offset. It says that it is named already. */
static void write_mapping(struct writer *writer, u32 id)
{
	const struct profile_image *image = &writer->profile->images.items[id];
	struct output *message = &writer->message;
	char build_id[BUILD_ID_TEXT_SIZE];
	put_number(message, MAPPING_ID, id + 1);
	put_number(message, MAPPING_LIMIT, UINT64_MAX);
	put_text(writer, message, MAPPING_PATH, profile_text(writer->profile, image->path));
	put_text(writer, message, MAPPING_BUILD_ID, build_id_text(&image->build_id, build_id));
	for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINES; field++)
		put_number(message, field, true);
	put_message(&writer->whole, PROFILE_MAPPING, message);
}

/* pprof takes the first mapping for the program: let that be the one with the most frames. */
static void write_mappings(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	size_t program = 0;
	for (size_t id = 1; id < profile->images.count; id++) {
		const struct profile_image *image = &profile->images.items[id];
		if (image->kind == IMAGE_ELF &&
		    !strstr(profile_text(profile, image->name), ".so") &&
		    writer->image_frames[id] > (program ? writer->image_frames[program] : 0))
			program = id;
	}
	if (writer->image_frames[program])
		write_mapping(writer, program);
	for (size_t id = 0; id < profile->images.count; id++)
		if (writer->image_frames[id] && id != program)
			write_mapping(writer, id);
}

static void write_gzipped(struct output *out, const struct output *plain)
{
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(3);
	if (!compressor)
		memory_exhausted();
	size_t room = libdeflate_gzip_compress_bound(compressor, plain->size);
	AUTO_FREE void *packed = allocate(room);
	output_bytes(out, packed,
		     libdeflate_gzip_compress(compressor, plain->data, plain->size, packed, room));
	libdeflate_free_compressor(compressor);
}

static void writer_deinit(struct writer *writer)
{
	output_deinit(&writer->whole);
	output_deinit(&writer->message);
	output_deinit(&writer->part);
	output_deinit(&writer->text);
	string_pool_deinit(&writer->strings);
	id_map_deinit(&writer->functions);
	vector_deinit(&writer->totals);
	vector_deinit(&writer->columns);
	free(writer->uses_frame);
	free(writer->image_frames);
}

void pprof_write(struct output *out, const struct profile *profile, const struct sample_log *log)
{
	CLEANUP(writer_deinit)
	struct writer writer = {
		.profile = profile,
		.whole = OUTPUT_IN_MEMORY,
		.message = OUTPUT_IN_MEMORY,
		.part = OUTPUT_IN_MEMORY,
		.text = OUTPUT_IN_MEMORY,
		.uses_frame = NEW_ARRAY(bool, profile->frames.count),
		.image_frames = NEW_ARRAY(u32, profile->images.count),
	};
	string_pool_init(&writer.strings);
	add_up(&writer, log);
	write_types(&writer, log);
	vector_each(total, &writer.totals)
		write_sample(&writer, total);
	for (size_t frame = 0; frame < profile->frames.count; frame++)
		if (writer.uses_frame[frame])
			write_location(&writer, frame);
	write_mappings(&writer);
	put_number(&writer.whole, PROFILE_DURATION, profile->last_time - profile->first_time);
	vector_each(text, &writer.strings.strings)
		put_bytes(&writer.whole, PROFILE_STRING, text->data, text->size);
	write_gzipped(out, &writer.whole);
}
