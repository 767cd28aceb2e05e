/* Turns the feature sections of a perf.data into facts, event names, groups and build ids. */
#include "base/output.h"
#include "base/text.h"
#include "format/perf/header.h"

/* A length, then that many bytes of text and padding. */
static struct bytes read_string(const struct perf_header *header, struct cursor *cursor)
{
	struct bytes text = cursor_bytes(cursor, header_u32(header, cursor));
	text.size = padded_text_length(text);
	return text;
}

static void add_fact(struct perf_header *header, const char *name, struct bytes text)
{
	if (text.size)
		facts_add(&header->facts, name, "%.*s", (int)MIN(text.size, MIB), text.data);
}

static void add_written_fact(struct perf_header *header, const char *name, struct output *text)
{
	add_fact(header, name, (struct bytes){ (const u8 *)text->data, text->size });
}

static void read_text(struct perf_header *header, struct cursor *cursor, const char *name)
{
	add_fact(header, name, read_string(header, cursor));
}

static void read_cpu_count(struct perf_header *header, struct cursor *cursor, const char *name)
{
	u32 available = header_u32(header, cursor);
	facts_add(&header->facts, name, "%u", header_u32(header, cursor));
	facts_add(&header->facts, FACT_CPUS_AVAILABLE, "%u", available);
}

static void read_memory(struct perf_header *header, struct cursor *cursor, const char *name)
{
	facts_add(&header->facts, name, "%" PRIu64 " kB", header_u64(header, cursor));
}

static void read_words(struct perf_header *header, struct cursor *cursor, const char *name)
{
	AUTO_OUTPUT struct output text = OUTPUT_IN_MEMORY;
	for (u32 left = header_u32(header, cursor); left && cursor_left(cursor); left--) {
		struct bytes word = read_string(header, cursor);
		output_text(&text, text.size ? " " : "");
		output_bytes(&text, word.data, word.size);
	}
	add_written_fact(header, name, &text);
}

static void read_pmu_types(struct perf_header *header, struct cursor *cursor, const char *name)
{
	AUTO_OUTPUT struct output text = OUTPUT_IN_MEMORY;
	for (u32 left = header_u32(header, cursor); left && cursor_left(cursor); left--) {
		u32 type = header_u32(header, cursor);
		struct bytes pmu = read_string(header, cursor);
		output_text(&text, text.size ? ", " : "");
		output_bytes(&text, pmu.data, pmu.size);
		output_format(&text, " = %u", type);
	}
	add_written_fact(header, name, &text);
}

static void read_hybrid_cpus(struct perf_header *header, struct cursor *cursor, const char *name)
{
	AUTO_OUTPUT struct output text = OUTPUT_IN_MEMORY;
	for (u32 left = header_u32(header, cursor); left && cursor_left(cursor); left--) {
		struct bytes pmu = read_string(header, cursor);
		struct bytes cpus = read_string(header, cursor);
		output_text(&text, text.size ? ", " : "");
		output_bytes(&text, pmu.data, pmu.size);
		output_text(&text, " = ");
		output_bytes(&text, cpus.data, cpus.size);
	}
	add_written_fact(header, name, &text);
}

static void read_event_names(struct perf_header *header, struct cursor *cursor, const char *name)
{
	struct id_map event_by_id = { 0 };
	for (size_t i = 0; i < header->events.count; i++)
		if (header->events.items[i].ids.count)
			*id_map_insert(&event_by_id, header->events.items[i].ids.items[0], NULL) =
				i;
	u32 count = header_u32(header, cursor);
	u32 attr_size = header_u32(header, cursor);
	for (u32 i = 0; i < count && !cursor->failed; i++) {
		cursor_take(cursor, attr_size);
		u32 id_count = header_u32(header, cursor);
		struct bytes text = read_string(header, cursor);
		struct cursor ids = cursor_split(cursor, (u64)id_count * sizeof(u64));
		const u32 *found = id_map_find(&event_by_id, header_u64(header, &ids));
		if (found && id_count)
			event_take_name(&header->events.items[*found], text);
		else if (count == header->events.count)
			event_take_name(&header->events.items[i], text);
	}
	id_map_deinit(&event_by_id);
}

static void read_groups(struct perf_header *header, struct cursor *cursor, const char *name)
{
	u64 next_free = 0;
	for (u32 left = header_u32(header, cursor); left; left--) {
		struct bytes text = read_string(header, cursor);
		u64 leader = header_u32(header, cursor);
		u32 size = header_u32(header, cursor);
		if (!size || leader < next_free || leader + size > header->events.count)
			return;
		next_free = leader + size;
		struct event *members = &header->events.items[leader];
		for (u32 i = 1; i < size; i++)
			members[i].is_group_member = true;
		struct bytes anonymous = { (const u8 *)ANONYMOUS_GROUP, strlen(ANONYMOUS_GROUP) };
		if (text.size && !equal_span(text, anonymous))
			members->group_name = text_copy_sized((const char *)text.data, text.size);
	}
}

static void read_build_ids(struct perf_header *header, struct cursor *cursor, const char *name)
{
	while (cursor_left(cursor) >= RECORD_HEADER_SIZE) {
		cursor_u32(cursor);
		u16 misc = cursor_u16(cursor);
		u16 size = cursor_u16(cursor);
		if (header->is_swapped) {
			misc = __builtin_bswap16(misc);
			size = __builtin_bswap16(size);
		}
		perf_header_add_build_id(header, misc,
					 cursor_split(cursor, (u64)size - RECORD_HEADER_SIZE));
	}
}

/* In the order in which perf prints them. */
static const struct feature_reader {
	enum perf_feature feature;
	void (*read)(struct perf_header *header, struct cursor *cursor, const char *fact);
	const char *fact;
} readers[] = {
	{ FEATURE_BUILD_ID, read_build_ids },
	{ FEATURE_HOSTNAME, read_text, FACT_HOSTNAME },
	{ FEATURE_RELEASE, read_text, FACT_RELEASE },
	{ FEATURE_VERSION, read_text, "perf version" },
	{ FEATURE_ARCH, read_text, FACT_ARCH },
	{ FEATURE_CPU_COUNT, read_cpu_count, FACT_CPUS_ONLINE },
	{ FEATURE_CPU_DESCRIPTION, read_text, FACT_CPU },
	{ FEATURE_CPU_ID, read_text, "cpuid" },
	{ FEATURE_MEMORY, read_memory, FACT_MEMORY },
	{ FEATURE_COMMAND_LINE, read_words, FACT_COMMAND_LINE },
	{ FEATURE_EVENTS, read_event_names },
	{ FEATURE_PMU_MAPPINGS, read_pmu_types, "pmu mappings" },
	{ FEATURE_GROUPS, read_groups },
	{ FEATURE_HYBRID_TOPOLOGY, read_hybrid_cpus, "hybrid cpus" },
};

void perf_features_apply(struct perf_header *header)
{
	for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
		struct cursor cursor = cursor_at(header->features[readers[i].feature], 0);
		if (cursor_left(&cursor))
			readers[i].read(header, &cursor, readers[i].fact);
	}
	tracing_data_apply(header->features[FEATURE_TRACING_DATA], &header->events);
}
