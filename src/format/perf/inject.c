#include "format/perf/inject.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "event/decode.h"
#include "format/perf/output.h"
#include "format/perf/source.h"
#include "object/elf_file.h"

struct injection {
	struct perf_file *file;
	const struct inject_plan *plan;
	struct perf_output output;
	struct output added;
	struct span_map paths_tried;
};

/* The output describes itself afresh, and is not compressed. */
static bool is_replaced(u32 type)
{
	return type == TOOL_RECORD_ATTR || type == TOOL_RECORD_FEATURE ||
	       type == TOOL_RECORD_TRACING_DATA || type == TOOL_RECORD_BUILD_ID ||
	       type == TOOL_RECORD_COMPRESSED || type == TOOL_RECORD_COMPRESSED2;
}

/* A file that has been replaced since would lend its build id, and so its names, to other code. */
static struct build_id build_id_of_mapped_file(const struct mapping_record *mapping)
{
	AUTO_CLOSE int fd = *mapping->path == '/' ? file_open_regular(-1, mapping->path) : -1;
	struct stat status;
	if (fd < 0 || fstat(fd, &status) < 0)
		return (struct build_id){ 0 };
	if (mapping->identity.inode && mapping->identity.inode != status.st_ino) {
		warning("%s is not the file that was recorded: it gets no build id", mapping->path);
		return (struct build_id){ 0 };
	}
	AUTO_ELF_FILE struct elf_file *file = elf_file_map(fd);
	return file ? file->build_id : (struct build_id){ 0 };
}

static struct build_id find_build_id(struct perf_header *header, struct record record)
{
	perf_header_identify(header, &record);
	if (record.mapping.identity.build_id.size)
		return record.mapping.identity.build_id;
	return build_id_of_mapped_file(&record.mapping);
}

static void add_build_id(struct injection *injection, const struct record *record)
{
	struct perf_header *header = &injection->file->header;
	if (!injection->plan->adds_build_ids || record->kind != RECORD_MAPPING ||
	    !record->mapping.is_executable)
		return;
	const char *path = record->mapping.path;
	path = text_starts_with(path, KERNEL_IMAGE_NAME) ? KERNEL_IMAGE_NAME : path;
	struct bytes key = { (const u8 *)path, strlen(path) };
	if (span_map_find(&header->build_id_by_path, key) ||
	    span_map_find(&injection->paths_tried, key))
		return;
	struct named_build_id entry = { arena_text(&header->arena, path),
					find_build_id(header, *record), record->mode };
	key.data = (const u8 *)entry.path;
	span_map_insert(&injection->paths_tried, key, NULL);
	if (entry.id.size)
		vector_push(&header->build_ids, entry);
}

static struct error *copy(struct injection *injection, struct bytes raw, struct bytes payload)
{
	struct output *out = injection->output.out;
	u32 type = load_u32(raw.data);
	if (injection->output.build_ids_written < injection->file->header.build_ids.count)
		perf_output_update(&injection->output);
	/* In the directory form, each part has rounds of its own. */
	if (is_replaced(type) ||
	    (type == TOOL_RECORD_FINISHED_ROUND && injection->file->parts.count))
		return NULL;
	output_bytes(out, raw.data, raw.size);
	output_bytes(out, payload.data, payload.size);
	return type == TOOL_RECORD_FINISHED_ROUND || out->failure ? output_flush(out) : NULL;
}

static struct error *copy_as_stored(struct injection *injection)
{
	struct perf_file *file = injection->file;
	CLEANUP(decoder_deinit) struct decoder decoder;
	decoder_init(&decoder, &file->header.events);
	for (struct stored_record stored; perf_file_next(file, &stored);) {
		struct record record;
		if (stored.type == TOOL_RECORD_BUILD_ID)
			perf_header_add_build_id(&file->header, record_misc(stored.raw),
						 cursor_at(stored.raw, RECORD_HEADER_SIZE));
		else if (stored.type != PERF_RECORD_SAMPLE &&
			 decode_record(&decoder, stored.raw, &record))
			add_build_id(injection, &record);
		TRY(copy(injection, stored.raw, stored.payload));
	}
	return stream_error(file->stream);
}

static struct error *run_injectors(struct injection *injection, const struct record *record,
				   bool *is_dropped)
{
	vector_each(injector, &injection->plan->injectors)
		TRY((*injector)->take(*injector, record, &injection->added, is_dropped));
	if (injection->added.size)
		perf_output_update(&injection->output);
	output_bytes(injection->output.out, injection->added.data, injection->added.size);
	injection->added.size = 0;
	return NULL;
}

static struct error *copy_in_order(struct injection *injection, struct source *source)
{
	for (;;) {
		struct record record;
		TRY(source->next(source, &record));
		bool is_dropped = false;
		if (record.kind == RECORD_END)
			return run_injectors(injection, NULL, &is_dropped);
		/* The source has no payloads. */
		if (load_u32(record.raw.data) == TOOL_RECORD_AUXTRACE)
			continue;
		TRY(run_injectors(injection, &record, &is_dropped));
		add_build_id(injection, &record);
		if (!is_dropped)
			TRY(copy(injection, record.raw, (struct bytes){ 0 }));
	}
}

static void drop_stale_features(struct perf_header *header, const struct inject_plan *plan)
{
	static const u8 stale[] = { FEATURE_COMPRESSED, FEATURE_DIRECTORY, FEATURE_AUXTRACE };
	for (size_t i = 0; i < ARRAY_SIZE(stale); i++)
		header->features[stale[i]] = (struct bytes){ 0 };
	if (plan->injectors.count)
		header->embedded = (struct bytes){ 0 };
	/* In a pipe, an empty feature past the last that its writer knew ends the list. */
	for (size_t i = FEATURE_STAT + 1; header->is_pipe && i < PERF_FEATURE_COUNT; i++)
		if (!header->features[i].size)
			header->features[i].data = NULL;
}

struct error *inject_run(struct perf_file *file, const struct inject_plan *plan, struct output *out,
			 bool is_pipe)
{
	if (file->header.is_swapped)
		return error_hint(error_new("%s is from a big-endian machine, which inject cannot "
					    "copy",
					    file->stream->name),
				  "convert it with `sear export --format perf`");
	drop_stale_features(&file->header, plan);
	struct injection injection = {
		file,
		plan,
		{ out, &file->header, is_pipe || !perf_output_can_seek(out->fd) },
		OUTPUT_IN_MEMORY,
	};
	perf_output_update(&injection.output);
	struct error *error;
	if (plan->injectors.count) {
		struct source *source = perf_source_create(file);
		perf_source_keep_samples_whole(source);
		error = copy_in_order(&injection, source);
		source->destroy(source);
	} else {
		error = copy_as_stored(&injection);
	}
	output_deinit(&injection.added);
	span_map_deinit(&injection.paths_tried);
	return error ? error : perf_output_finish(&injection.output);
}
