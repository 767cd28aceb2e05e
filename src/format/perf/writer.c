#include "format/perf/writer.h"

#include <elf.h>
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "format/perf/encode.h"
#include "format/perf/output.h"
#include "format/perf/sample_writer.h"
#include "format/sear_file.h"
#include "object/build_id_cache.h"
#include "object/elf_file.h"

/* perf holds two rounds in memory. */
#define ROUND_SIZE MIB

struct perf_writer {
	struct sink sink;
	struct perf_header header;
	struct perf_output output;
	struct output round; /* records that have yet to go to the output */
	struct sample_writer samples;
	size_t images_listed;

	int names_fd;
	struct sear_writer *names; /* NULL for a pipe */

	/* With kept stacks, the header and the output are the reading thread's until the end. */
	struct source *kept, tap;
};

static void list_build_id(struct perf_writer *writer, const char *path, struct build_id id, u8 mode)
{
	struct perf_header *header = &writer->header;
	vector_push(&header->build_ids,
		    (struct named_build_id){ arena_text(&header->arena, path), id, mode });
}

static void list_build_ids(struct perf_writer *writer, const struct profile *profile)
{
	for (; writer->images_listed < profile->images.count; writer->images_listed++) {
		const struct profile_image *image = &profile->images.items[writer->images_listed];
		bool is_kernel = image->kind == IMAGE_KERNEL || image->kind == IMAGE_MODULE;
		if (!image->build_id.size)
			continue;
		list_build_id(writer, profile_text(profile, image->path), image->build_id,
			      is_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
		/* A file that is never finished has no list, and the kernel's mappings have no ids.
		 */
		if (is_kernel && !writer->output.is_pipe)
			encode_build_id(&writer->round, TOOL_RECORD_BUILD_ID,
					vector_last(&writer->header.build_ids));
	}
}

static void add_events(struct perf_writer *writer, const struct profile *profile)
{
	struct perf_header *header = &writer->header;
	if (LIKELY(header->events.count == profile->events.count))
		return;
	for (size_t i = header->events.count; i < profile->events.count; i++) {
		struct event *event =
			event_list_add_copy(&header->events, &profile->events.items[i]);
		event->attr = sample_writer_attr(profile, i);
		event->ids.count = 0;
		vector_push(&event->ids, i + 1);
	}
	facts_add_all(&header->facts, &profile->facts);
	perf_header_describe(header);
}

static struct error *write_stand_ins(struct perf_writer *writer)
{
	const char *name = facts_get(&writer->header.facts, FACT_ARCH);
	const struct arch *arch = name ? arch_by_name(name) : NULL;
	/* On 32-bit ARM, readers would take the symbols' addresses to be marked for Thumb. */
	return stand_ins_write(&writer->samples.stand_ins,
			       (arch && arch->word_size == 8 ? arch : &arch_x86_64)->elf_machine);
}

static struct error *end_round(struct perf_writer *writer)
{
	if (!writer->round.size)
		return NULL;
	/* The reader of a pipe looks for names at once. */
	if (writer->output.is_pipe)
		TRY(write_stand_ins(writer));
	perf_output_update(&writer->output);
	output_bytes(writer->output.out, writer->round.data, writer->round.size);
	writer->round.size = 0;
	perf_output_end_round(&writer->output);
	return output_flush(writer->output.out);
}

static struct error *end_sink_round(struct perf_writer *writer, const struct profile *profile)
{
	list_build_ids(writer, profile);
	return end_round(writer);
}

static struct sink *names_sink(struct perf_writer *writer)
{
	return writer->names ? sear_writer_sink(writer->names) : NULL;
}

static struct error *take_samples(struct sink *sink, struct profile *profile,
				  const struct sample *samples, size_t count)
{
	struct perf_writer *writer = CONTAINER_OF(sink, struct perf_writer, sink);
	struct sink *names = names_sink(writer);
	if (names)
		TRY(names->samples(names, profile, samples, count));
	if (writer->kept)
		return NULL;
	add_events(writer, profile);
	for (size_t i = 0; i < count; i++) {
		sample_writer_add(&writer->samples, profile, &samples[i]);
		if (writer->round.size >= ROUND_SIZE)
			TRY(end_sink_round(writer, profile));
	}
	return NULL;
}

static struct error *take_task_event(struct sink *sink, struct profile *profile,
				     const struct task_event *event)
{
	struct perf_writer *writer = CONTAINER_OF(sink, struct perf_writer, sink);
	struct sink *names = names_sink(writer);
	if (names && names->task_event)
		TRY(names->task_event(names, profile, event));
	if (writer->kept)
		return NULL;
	add_events(writer, profile);
	sample_writer_add_task(&writer->samples, profile, event);
	return writer->round.size >= ROUND_SIZE ? end_sink_round(writer, profile) : NULL;
}

static struct error *tick(struct sink *sink, struct profile *profile)
{
	struct perf_writer *writer = CONTAINER_OF(sink, struct perf_writer, sink);
	struct sink *names = names_sink(writer);
	if (names && names->tick)
		TRY(names->tick(names, profile));
	return writer->kept ? NULL : end_sink_round(writer, profile);
}

/* What the file's addresses were moved by. False if the mapping holds none of its code. */
static bool find_load_bias(const struct elf_file *file, const struct mapping_record *code,
			   u64 *bias)
{
	vector_each(segment, &file->segments) {
		if (segment->type == PT_LOAD && segment->flags & PF_X &&
		    segment->offset - code->offset < code->size) {
			*bias = code->start + (segment->offset - code->offset) - segment->address;
			return true;
		}
	}
	return false;
}

/* sear asks the kernel only for mappings of code, but perf reads unwind tables through the rest. */
static void map_data_segments(struct perf_writer *writer, const struct record *code)
{
	const struct mapping_record *mapping = &code->mapping;
	if (!mapping->is_executable || !mapping->opened || mapping->opened->fd < 0)
		return;
	AUTO_ELF_FILE struct elf_file *file = elf_file_map(mapping->opened->fd);
	u64 bias;
	if (!file || !find_load_bias(file, mapping, &bias))
		return;
	vector_each(segment, &file->segments) {
		if (segment->type != PT_LOAD || segment->flags & PF_X || !segment->bytes.size)
			continue;
		struct record data = *code;
		data.mapping.start = bias + segment->address;
		data.mapping.size = segment->bytes.size;
		data.mapping.offset = segment->offset;
		data.mapping.is_executable = false;
		encode_side_band(&writer->round, writer->header.events.items, &data);
	}
}

static struct error *tap_next(struct source *tap, struct record *record)
{
	struct perf_writer *writer = CONTAINER_OF(tap, struct perf_writer, tap);
	struct error *error = writer->kept->next(writer->kept, record);
	/* The source may have added some. */
	tap->facts = writer->kept->facts;
	if (error || record->kind == RECORD_IDLE || record->kind == RECORD_END)
		return error ? error : end_round(writer);
	if (record->kind == RECORD_MAPPING)
		map_data_segments(writer, record);
	if (record->raw.size)
		output_bytes(&writer->round, record->raw.data, record->raw.size);
	else
		encode_side_band(&writer->round, &tap->events.items[record->event], record);
	return writer->round.size >= ROUND_SIZE ? end_round(writer) : NULL;
}

struct source *perf_writer_keep_stacks(struct perf_writer *writer, struct source *source)
{
	writer->kept = source;
	writer->tap = *source;
	writer->tap.next = tap_next;
	writer->tap.destroy = NULL;
	writer->sink.needs_names = false;
	vector_each(event, &source->events)
		event_list_add_copy(&writer->header.events, event);
	facts_add_all(&writer->header.facts, &source->facts);
	perf_header_describe(&writer->header);
	return &writer->tap;
}

static struct stand_ins place_stand_ins(const char *path)
{
	AUTO_FREE char *cache = path ? NULL : build_id_cache_folder();
	AUTO_FREE char *folder = path ? text_format("%s.names", path) :
					text_format("%s/sear-names", cache ? cache : ".debug");
	AUTO_FREE char *here = *folder == '/' ? NULL : getcwd(NULL, 0);
	return (struct stand_ins){ here ? text_format("%s/%s", here, folder) : text_copy(folder),
				   .is_shared = !path };
}

struct error *perf_writer_create(struct output *out, const char *path, bool is_pipe,
				 struct perf_writer **result)
{
	is_pipe = is_pipe || !perf_output_can_seek(out->fd);
	int names_fd = is_pipe ? -1 : memfd_create("sear", MFD_CLOEXEC);
	if (!is_pipe && names_fd < 0)
		return error_system(errno, "cannot write %s", out->name);
	struct perf_writer *writer = *result = NEW(struct perf_writer);
	writer->sink = (struct sink){ take_samples, take_task_event, tick, .needs_names = true };
	writer->output = (struct perf_output){ out, &writer->header, is_pipe };
	writer->round = OUTPUT_IN_MEMORY;
	writer->samples = (struct sample_writer){ &writer->header.events, &writer->round,
						  place_stand_ins(is_pipe ? NULL : path) };
	writer->names_fd = names_fd;
	writer->names = is_pipe ? NULL : sear_writer_create(names_fd, out->name);
	return NULL;
}

struct sink *perf_writer_sink(struct perf_writer *writer)
{
	return &writer->sink;
}

struct error *perf_writer_finish(struct perf_writer *writer, const struct profile *profile)
{
	struct perf_header *header = &writer->header;
	if (!writer->kept)
		add_events(writer, profile);
	list_build_ids(writer, profile);
	TRY(end_round(writer));
	TRY(write_stand_ins(writer));
	if (writer->output.is_pipe)
		return perf_output_finish(&writer->output);

	vector_each(file, &writer->samples.stand_ins.files)
		list_build_id(writer, file->path, file->build_id, PERF_RECORD_MISC_USER);
	facts_add_all(&header->facts, &profile->facts);
	perf_header_describe(header);
	TRY(sear_writer_finish(writer->names, profile));
	TRY(file_map(writer->names_fd, writer->output.out->name, &header->embedded));
	return perf_output_finish(&writer->output);
}

void perf_writer_destroy(struct perf_writer *writer)
{
	if (!writer)
		return;
	if (writer->names) {
		sear_writer_destroy(writer->names);
		close(writer->names_fd);
	}
	file_unmap(&writer->header.embedded);
	sample_writer_deinit(&writer->samples);
	output_deinit(&writer->round);
	perf_header_deinit(&writer->header);
	free(writer);
}
