#include "format/perf/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/perf/encode.h"

bool perf_output_can_seek(int fd)
{
	struct stat status;
	return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && lseek(fd, 0, SEEK_CUR) == 0 &&
	       !(fcntl(fd, F_GETFL) & O_APPEND);
}

static u64 position(const struct perf_output *output)
{
	return output->out->written + output->out->size;
}

static void write_ids(struct output *out, const struct event *event, size_t most)
{
	output_bytes(out, event->ids.items, MIN(event->ids.count, most) * sizeof(u64));
}

static void encode_attr(struct output *out, const struct event *event, struct bytes attr)
{
	size_t start = encode_start(out, TOOL_RECORD_ATTR, 0);
	output_bytes(out, attr.data, attr.size);
	/* A file may store an attr whose own size is out of date. A pipe goes by that size. */
	u32 size = attr.size;
	memcpy(out->data + start + RECORD_HEADER_SIZE + offsetof(struct perf_event_attr, size),
	       &size, sizeof size);
	write_ids(out, event, SIZE_MAX);
	if (!encode_finish(out, start))
		warning("%s has too many ids for a pipe: write to a file", event->name);
}

static void encode_name(struct output *out, const struct event *event)
{
	if (!event->ids.count)
		return;
	size_t start = encode_start(out, TOOL_RECORD_EVENT_UPDATE, 0);
	output_u64(out, EVENT_UPDATE_NAME);
	write_ids(out, event, 1);
	output_bytes(out, event->name, strlen(event->name) + 1);
	encode_finish(out, start);
}

static void encode_features(struct output *out, const struct bytes *features)
{
	for (size_t feature = FEATURE_HOSTNAME; feature < FEATURE_PERF_LAST; feature++) {
		if (!features[feature].data)
			continue;
		size_t start = encode_start(out, TOOL_RECORD_FEATURE, 0);
		output_u64(out, feature);
		output_bytes(out, features[feature].data, features[feature].size);
		encode_finish(out, start);
	}
	size_t start = encode_start(out, TOOL_RECORD_FEATURE, 0);
	output_u64(out, FEATURE_PERF_LAST);
	encode_finish(out, start);

	struct bytes tracing = features[FEATURE_TRACING_DATA];
	if (!tracing.size)
		return;
	start = encode_start(out, TOOL_RECORD_TRACING_DATA, 0);
	output_u32(out, align_up(tracing.size, sizeof(u64)));
	encode_finish(out, start);
	output_bytes(out, tracing.data, tracing.size);
	output_repeat(out, '\0', (s64)(-tracing.size % sizeof(u64)));
}

static void update_pipe(struct perf_output *output)
{
	const struct perf_header *header = output->header;
	AUTO_OUTPUT struct output out = OUTPUT_IN_MEMORY;
	size_t first = output->attrs_written;
	if (!first) {
		output_text(&out, PERF_MAGIC);
		output_u64(&out, PERF_PIPE_HEADER_SIZE);
	}
	for (size_t i = first; i < header->attrs.count; i++)
		encode_attr(&out, &header->events.items[i], header->attrs.items[i]);
	if (!first)
		encode_features(&out, header->features);
	for (size_t i = first; i < header->attrs.count; i++)
		encode_name(&out, &header->events.items[i]);
	output->attrs_written = header->attrs.count;
	for (; output->build_ids_written < header->build_ids.count; output->build_ids_written++)
		encode_build_id(&out, TOOL_RECORD_BUILD_ID,
				&header->build_ids.items[output->build_ids_written]);
	output_bytes(output->out, out.data, out.size);
}

/* Says where the table of attrs will be, if their ids begin at `start`. */
static void place_attrs(struct perf_output *output, u64 start)
{
	const struct perf_header *header = output->header;
	size_t largest = 0;
	for (size_t i = 0; i < header->attrs.count; i++) {
		largest = MAX(largest, header->attrs.items[i].size);
		start += header->events.items[i].ids.count * sizeof(u64);
	}
	output->layout.attr_size = align_up(largest, sizeof(u64)) + sizeof(struct perf_section);
	output->layout.attrs =
		(struct perf_section){ start, output->layout.attr_size * header->attrs.count };
}

static void write_attrs(struct perf_output *output)
{
	const struct perf_header *header = output->header;
	u64 ids_offset = position(output);
	vector_each(event, &header->events)
		write_ids(output->out, event, SIZE_MAX);
	for (size_t i = 0; i < header->attrs.count; i++) {
		struct bytes attr = header->attrs.items[i];
		struct perf_section ids = { ids_offset,
					    header->events.items[i].ids.count * sizeof(u64) };
		output_bytes(output->out, attr.data, attr.size);
		output_repeat(output->out, '\0',
			      (s64)(output->layout.attr_size - sizeof ids - attr.size));
		output_bytes(output->out, &ids, sizeof ids);
		ids_offset += ids.size;
	}
	output->attrs_written = header->attrs.count;
}

void perf_output_update(struct perf_output *output)
{
	struct perf_file_header *layout = &output->layout;
	if (output->is_pipe) {
		update_pipe(output);
	} else if (!layout->size) {
		memcpy(layout->magic, PERF_MAGIC, PERF_MAGIC_SIZE);
		layout->size = sizeof *layout;
		place_attrs(output, sizeof *layout);
		layout->data.offset = layout->attrs.offset + layout->attrs.size;
		output_bytes(output->out, layout, sizeof *layout);
		write_attrs(output);
	}
}

void perf_output_end_round(struct perf_output *output)
{
	struct perf_event_header round = { TOOL_RECORD_FINISHED_ROUND, 0, sizeof round };
	output_bytes(output->out, &round, sizeof round);
}

static void write_features(struct perf_output *output)
{
	AUTO_OUTPUT struct output build_ids = OUTPUT_IN_MEMORY;
	vector_each(entry, &output->header->build_ids)
		encode_build_id(&build_ids, 0, entry);
	struct bytes features[PERF_FEATURE_COUNT];
	memcpy(features, output->header->features, sizeof features);
	features[FEATURE_BUILD_ID] = (struct bytes){ (const u8 *)build_ids.data, build_ids.size };

	u64 offset = position(output);
	for (size_t feature = 0; feature < PERF_FEATURE_COUNT; feature++) {
		if (features[feature].data) {
			output->layout.features[feature / 64] |= UINT64_C(1) << feature % 64;
			offset += sizeof(struct perf_section);
		}
	}
	for (size_t feature = 0; feature < PERF_FEATURE_COUNT; feature++) {
		if (features[feature].data) {
			output_u64(output->out, offset);
			output_u64(output->out, features[feature].size);
			offset += features[feature].size;
		}
	}
	for (size_t feature = 0; feature < PERF_FEATURE_COUNT; feature++)
		output_bytes(output->out, features[feature].data, features[feature].size);
}

struct error *perf_output_finish(struct perf_output *output)
{
	perf_output_update(output);
	/* This also keeps the size of the data from being 0, which marks an unfinished file. */
	perf_output_end_round(output);
	if (output->is_pipe)
		return output_flush(output->out);
	struct perf_file_header *layout = &output->layout;
	layout->data.size = position(output) - layout->data.offset;
	write_features(output);
	if (output->attrs_written < output->header->attrs.count) {
		place_attrs(output, position(output));
		write_attrs(output);
	}
	struct bytes embedded = output->header->embedded;
	if (embedded.size) {
		struct embedded_footer footer = { embedded.size };
		memcpy(footer.magic, EMBEDDED_MAGIC, sizeof footer.magic);
		output_bytes(output->out, embedded.data, embedded.size);
		output_bytes(output->out, &footer, sizeof footer);
	}
	TRY(output_flush(output->out));
	if (pwrite(output->out->fd, layout, sizeof *layout, 0) != sizeof *layout)
		return error_system(errno, "cannot write %s", output->out->name);
	return NULL;
}
