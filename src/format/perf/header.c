#include "format/perf/header.h"

#include "base/text.h"
#include "format/limits.h"
#include "format/perf/swap.h"

#define EVENT_TYPE_NAME_SIZE 64

void perf_header_start(struct perf_header *header, struct bytes start)
{
	struct cursor cursor = cursor_at(start, PERF_MAGIC_SIZE);
	/* The first version's magic reads the same in both byte orders; a size does not. */
	u64 size = cursor_u64(&cursor);
	header->is_swapped = size > UINT32_MAX;
	header->is_pipe =
		(header->is_swapped ? __builtin_bswap64(size) : size) == PERF_PIPE_HEADER_SIZE;
}

void event_take_name(struct event *event, struct bytes name)
{
	size_t length = padded_text_length(name);
	if (!length)
		return;
	free(event->name);
	event->name = text_copy_sized((const char *)name.data, length);
}

static void add_event(struct perf_header *header, struct bytes attr, struct cursor ids)
{
	struct event *event = event_list_add(&header->events, "");
	memcpy(&event->attr, attr.data, MIN(attr.size, sizeof event->attr));
	if (header->is_swapped)
		swap_attr(&event->attr);
	event->attr.size = sizeof event->attr;
	while (cursor_left(&ids) >= sizeof(u64))
		vector_push(&event->ids, header_u64(header, &ids));
	vector_push(&header->attrs,
		    (struct bytes){ arena_copy(&header->arena, attr.data, attr.size), attr.size });
}

/* Old files name tracepoints in a table by their config. */
static void read_event_type(struct perf_header *header, struct cursor *cursor)
{
	u64 config = header_u64(header, cursor);
	struct bytes name = cursor_bytes(cursor, MIN(cursor_left(cursor), EVENT_TYPE_NAME_SIZE));
	vector_each(event, &header->events)
		if (event->attr.type == PERF_TYPE_TRACEPOINT && event->attr.config == config)
			event_take_name(event, name);
}

static struct cursor cursor_in(struct file_ends file, u64 offset)
{
	u64 tail_start = file.size - file.tail.size;
	return offset < tail_start ? cursor_at(file.head, offset) :
				     cursor_at(file.tail, offset - tail_start);
}

/* Reads an offset and a size. The result has failed if the file does not hold them. */
static struct cursor read_section(const struct perf_header *header, struct cursor *cursor,
				  struct file_ends file)
{
	struct cursor section = cursor_in(file, header_u64(header, cursor));
	section.failed |= cursor->failed;
	return cursor_split(&section, header_u64(header, cursor));
}

static struct error *read_attrs(struct perf_header *header, struct cursor attrs, u64 entry_size,
				struct file_ends file)
{
	if (attrs.failed || entry_size < PERF_ATTR_SIZE_VER0 + sizeof(struct perf_section))
		return error_new("its list of events is damaged or cut off");
	/* Lists of ids do not overlap, so together they are no larger than the file. */
	u64 room = file.size;
	while (cursor_left(&attrs) >= entry_size && header->events.count <= MOST_EVENTS) {
		struct bytes attr = cursor_bytes(&attrs, entry_size - sizeof(struct perf_section));
		struct cursor ids = read_section(header, &attrs, file);
		if (ids.failed || cursor_left(&ids) > room)
			return error_new("the ids of its events are damaged or cut off");
		room -= cursor_left(&ids);
		add_event(header, attr, ids);
	}
	return NULL;
}

/* The bitmap is made of the writer's longs, whose size matters only on a big-endian machine. */
static void read_feature_bits(const struct perf_header *header, struct cursor *cursor, u64 *bits)
{
	for (size_t i = 0; i < PERF_FEATURE_COUNT / 64; i++)
		bits[i] = header_u64(header, cursor);
	if (!header->is_swapped || bits[0] >> FEATURE_HOSTNAME & 1 ||
	    !(bits[0] >> 32 >> FEATURE_HOSTNAME & 1))
		return;
	for (size_t i = 0; i < PERF_FEATURE_COUNT / 64; i++)
		bits[i] = bits[i] << 32 | bits[i] >> 32;
}

/* False if some are missing. */
static bool find_features(struct perf_header *header, const u64 *bits, struct cursor table,
			  struct file_ends file)
{
	bool is_whole = true;
	for (size_t feature = 0; feature < PERF_FEATURE_COUNT; feature++) {
		if (!(bits[feature / 64] >> feature % 64 & 1))
			continue;
		struct cursor section = read_section(header, &table, file);
		if (section.failed)
			is_whole = false;
		else
			header->features[feature] = cursor_bytes(&section, cursor_left(&section));
	}
	return is_whole;
}

static struct bytes find_embedded(struct bytes file)
{
	struct embedded_footer footer;
	if (file.size < sizeof footer)
		return (struct bytes){ 0 };
	size_t end = file.size - sizeof footer;
	memcpy(&footer, file.data + end, sizeof footer);
	if (memcmp(footer.magic, EMBEDDED_MAGIC, sizeof footer.magic) != 0 || footer.size > end)
		return (struct bytes){ 0 };
	return (struct bytes){ file.data + end - footer.size, footer.size };
}

struct error *perf_header_read_file(struct perf_header *header, struct file_ends file,
				    const char *name)
{
	struct cursor cursor = cursor_at(file.head, PERF_MAGIC_SIZE);
	u64 header_size = header_u64(header, &cursor);
	u64 entry_size = header_u64(header, &cursor);
	struct cursor attrs = read_section(header, &cursor, file);
	u64 data_offset = header_u64(header, &cursor);
	u64 data_size = header_u64(header, &cursor);
	struct cursor event_types = read_section(header, &cursor, file);
	u64 bits[PERF_FEATURE_COUNT / 64] = { 0 };
	if (header_size >= sizeof(struct perf_file_header))
		read_feature_bits(header, &cursor, bits);
	if (cursor.failed || header_size < offsetof(struct perf_file_header, features))
		return error_new("its header is damaged or cut off");

	TRY(read_attrs(header, attrs, entry_size, file));
	for (size_t i = 0; i < header->events.count && cursor_left(&event_types); i++)
		read_event_type(header, &event_types);

	data_offset = MIN(data_offset, file.size);
	header->data = (struct perf_section){ data_offset, file.size - data_offset };
	if (data_size && data_size <= header->data.size) {
		header->data.size = data_size;
		header->embedded = find_embedded(file.tail);
		if (!find_features(header, bits, cursor_in(file, data_offset + data_size), file))
			warning("%s is cut off after its samples: build ids and event names may be "
				"missing",
				name);
		return NULL;
	}
	warning("%s %s: reading it as far as it goes", name,
		data_size ? "is cut off" : "was left unfinished by its recorder");
	return NULL;
}

static void read_attr_record(struct perf_header *header, struct cursor body)
{
	struct cursor start = body;
	cursor_u32(&start);
	u32 size = header_u32(header, &start);
	struct bytes attr = cursor_bytes(&body, MAX(size, PERF_ATTR_SIZE_VER0));
	if (!body.failed && header->events.count <= MOST_EVENTS)
		add_event(header, attr, body);
}

static void read_event_update(struct perf_header *header, struct cursor body)
{
	if (header_u64(header, &body) != EVENT_UPDATE_NAME)
		return;
	u64 wanted = header_u64(header, &body);
	struct bytes name = cursor_bytes(&body, cursor_left(&body));
	vector_each(event, &header->events)
		vector_each(id, &event->ids)
			if (*id == wanted)
				event_take_name(event, name);
}

static void keep_feature(struct perf_header *header, u64 feature, struct cursor body)
{
	size_t size = cursor_left(&body);
	if (feature < PERF_FEATURE_COUNT)
		header->features[feature] =
			(struct bytes){ arena_copy(&header->arena, body.at, size), size };
}

void perf_header_read_record(struct perf_header *header, struct bytes record, struct bytes payload)
{
	struct cursor body = cursor_at(record, RECORD_HEADER_SIZE);
	u32 type = load_u32(record.data);
	if (type == TOOL_RECORD_ATTR && header->is_pipe) {
		read_attr_record(header, body);
	} else if (type == TOOL_RECORD_EVENT_TYPE) {
		read_event_type(header, &body);
	} else if (type == TOOL_RECORD_EVENT_UPDATE) {
		read_event_update(header, body);
	} else if (type == TOOL_RECORD_TRACING_DATA) {
		keep_feature(header, FEATURE_TRACING_DATA, cursor_at(payload, 0));
	} else if (type == SIMPLEPERF_RECORD_TRACING_DATA) {
		cursor_u32(&body);
		keep_feature(header, FEATURE_TRACING_DATA, body);
	} else if (type == TOOL_RECORD_FEATURE) {
		u64 feature = header_u64(header, &body);
		keep_feature(header, feature, body);
	}
}

struct error *perf_header_finish(struct perf_header *header)
{
	if (!header->events.count)
		return error_new("it describes no events");
	if (header->events.count > MOST_EVENTS)
		return error_new("it has more than %d events", MOST_EVENTS);
	perf_features_apply(header);
	header->is_of_running_kernel = facts_are_of_running_kernel(&header->facts);
	vector_each(event, &header->events) {
		if (!*event->name) {
			free(event->name);
			event->name = attr_name(&event->attr);
		}
	}
	return NULL;
}

static struct bytes span_of(const char *text)
{
	return (struct bytes){ (const u8 *)text, strlen(text) };
}

void perf_header_add_build_id(struct perf_header *header, u16 misc, struct cursor body)
{
	cursor_u32(&body);
	const u8 *id = cursor_take(&body, BUILD_ID_FIELD_SIZE);
	struct bytes path = cursor_bytes(&body, cursor_left(&body));
	if (!id)
		return;
	struct named_build_id entry = {
		.path = arena_text_sized(&header->arena, (const char *)path.data,
					 padded_text_length(path)),
		.id = build_id_from(id, misc & BUILD_ID_MISC_HAS_SIZE ? id[BUILD_ID_CAPACITY] :
									BUILD_ID_CAPACITY),
		.mode = misc & PERF_RECORD_MISC_CPUMODE_MASK,
	};
	if (build_id_equal(&entry.id, &(struct build_id){ 0 }))
		return;
	/* perf lists the kernel under the path of its vmlinux when it found one. */
	bool is_kernel = entry.mode == PERF_RECORD_MISC_KERNEL && *entry.path != '[' &&
			 !strstr(path_base(entry.path), ".ko");
	if (entry.mode < PERF_RECORD_MISC_GUEST_KERNEL)
		*span_map_insert(&header->build_id_by_path,
				 span_of(is_kernel ? KERNEL_IMAGE_NAME : entry.path), NULL) =
			header->build_ids.count;
	vector_push(&header->build_ids, entry);
}

void perf_header_identify(struct perf_header *header, struct record *mapping)
{
	if (mapping->mapping.identity.build_id.size)
		return;
	const char *path = mapping->mapping.path;
	if (text_starts_with(path, KERNEL_IMAGE_NAME)) {
		path = KERNEL_IMAGE_NAME;
		/* A file's facts come last, so a killed recorder leaves none. */
		if (!facts_get(&header->facts, FACT_RELEASE))
			header->is_of_running_kernel =
				mapping_is_of_running_kernel(&mapping->mapping);
	}
	const u32 *index = span_map_find(&header->build_id_by_path, span_of(path));
	if (index)
		mapping->mapping.identity.build_id = header->build_ids.items[*index].id;
	else if (header->is_of_running_kernel)
		mapping->mapping.identity.build_id = running_kernel_build_id(mapping);
}

void perf_header_deinit(struct perf_header *header)
{
	event_list_deinit(&header->events);
	facts_deinit(&header->facts);
	vector_deinit(&header->attrs);
	vector_deinit(&header->build_ids);
	span_map_deinit(&header->build_id_by_path);
	arena_deinit(&header->arena);
}
