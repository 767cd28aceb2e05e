/* Makes the feature sections of a perf.data from its events and facts: features.c in reverse. */
#include "base/text.h"
#include "format/perf/output.h"

#define STRING_ALIGNMENT 64
#define TRACING_PAGE_SIZE 4096

static void write_string(struct output *out, const char *text)
{
	size_t length = strlen(text), size = align_up(length + 1, STRING_ALIGNMENT);
	output_u32(out, size);
	output_bytes(out, text, length);
	output_repeat(out, '\0', (s64)(size - length));
}

/* Takes the contents of `out`. */
static void set_feature(struct perf_header *header, enum perf_feature feature, struct output *out)
{
	header->features[feature] = (struct bytes){
		(u8 *)arena_text_sized(&header->arena, output_contents(out), out->size), out->size
	};
	out->size = 0;
}

static u64 number_fact(const struct perf_header *header, const char *name)
{
	const char *value = facts_get(&header->facts, name);
	return value ? strtoull(value, NULL, 10) : 0;
}

static void describe_machine(struct perf_header *header, struct output *out)
{
	static const struct {
		enum perf_feature feature;
		const char *fact;
	} texts[] = { { FEATURE_HOSTNAME, FACT_HOSTNAME },
		      { FEATURE_RELEASE, FACT_RELEASE },
		      { FEATURE_ARCH, FACT_ARCH },
		      { FEATURE_CPU_DESCRIPTION, FACT_CPU } };
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		const char *value = facts_get(&header->facts, texts[i].fact);
		if (value) {
			write_string(out, value);
			set_feature(header, texts[i].feature, out);
		}
	}
	write_string(out, "sear " SEAR_VERSION);
	set_feature(header, FEATURE_VERSION, out);
	if (number_fact(header, FACT_CPUS_AVAILABLE)) {
		output_u32(out, number_fact(header, FACT_CPUS_AVAILABLE));
		output_u32(out, number_fact(header, FACT_CPUS_ONLINE));
		set_feature(header, FEATURE_CPU_COUNT, out);
	}
	if (number_fact(header, FACT_MEMORY)) {
		output_u64(out, number_fact(header, FACT_MEMORY));
		set_feature(header, FEATURE_MEMORY, out);
	}
	const char *command_line = facts_get(&header->facts, FACT_COMMAND_LINE);
	CLEANUP(text_vector_deinit) text_vector words = { 0 };
	text_split(command_line ? command_line : "sear", ' ', &words);
	output_u32(out, words.count);
	vector_each(word, &words)
		write_string(out, *word);
	set_feature(header, FEATURE_COMMAND_LINE, out);
}

static void describe_events(struct perf_header *header, struct output *out)
{
	output_u32(out, header->events.count);
	output_u32(out, WRITTEN_ATTR_SIZE);
	bool has_branches = false;
	vector_each(event, &header->events) {
		output_bytes(out, &event->attr, WRITTEN_ATTR_SIZE);
		output_u32(out, event->ids.count);
		write_string(out, event->name);
		output_bytes(out, event->ids.items, event->ids.count * sizeof(u64));
		has_branches |= event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK;
	}
	set_feature(header, FEATURE_EVENTS, out);
	if (has_branches)
		set_feature(header, FEATURE_BRANCH_STACK, out);
}

static void describe_groups(struct perf_header *header, struct output *out)
{
	const struct event *events = header->events.items;
	u32 count = 0;
	output_u32(out, count);
	for (size_t leader = 0, end; leader < header->events.count; leader = end) {
		for (end = leader + 1; end < header->events.count && events[end].is_group_member;)
			end++;
		if (end - leader == 1)
			continue;
		write_string(out, events[leader].group_name ? events[leader].group_name :
							      ANONYMOUS_GROUP);
		output_u32(out, leader);
		output_u32(out, end - leader);
		count++;
	}
	memcpy(out->data, &count, sizeof count);
	if (count)
		set_feature(header, FEATURE_GROUPS, out);
	out->size = 0;
}

/* The page and event headers describe ftrace's ring. A perf.data has none, but perf wants one. */
static void describe_tracepoints(struct perf_header *header, struct output *out)
{
	u32 count = 0;
	vector_each(event, &header->events)
		count += event->format != NULL;
	if (!count)
		return;
	static const char page_header[] =
		"\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
		"\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
		"\tfield: char data;\toffset:16;\tsize:4080;\tsigned:0;\n";
	static const char start[] = TRACING_DATA_MAGIC "0.5";
	output_bytes(out, start, sizeof start);
	output_char(out, 0); /* little-endian */
	output_char(out, sizeof(long));
	output_u32(out, TRACING_PAGE_SIZE);
	output_bytes(out, "header_page", sizeof "header_page");
	output_u64(out, strlen(page_header));
	output_text(out, page_header);
	output_bytes(out, "header_event", sizeof "header_event");
	output_u64(out, 0);
	output_u32(out, 0); /* ftrace's own events */
	output_u32(out, count);
	vector_each(event, &header->events) {
		if (!event->format)
			continue;
		output_bytes(out, event->name, strcspn(event->name, ":"));
		output_char(out, '\0');
		output_u32(out, 1);
		bool needs_newline = !text_ends_with(event->format, "\n");
		output_u64(out, strlen(event->format) + needs_newline);
		output_text(out, event->format);
		output_repeat(out, '\n', needs_newline);
	}
	output_u32(out, 0); /* kallsyms */
	output_u32(out, 0); /* printk formats */
	set_feature(header, FEATURE_TRACING_DATA, out);
}

void perf_header_describe(struct perf_header *header)
{
	header->attrs.count = 0;
	vector_each(event, &header->events) {
		event->attr.size = WRITTEN_ATTR_SIZE;
		vector_push(&header->attrs, (struct bytes){ arena_copy(&header->arena, &event->attr,
								       WRITTEN_ATTR_SIZE),
							    WRITTEN_ATTR_SIZE });
	}
	AUTO_OUTPUT struct output out = OUTPUT_IN_MEMORY;
	describe_machine(header, &out);
	describe_events(header, &out);
	describe_groups(header, &out);
	describe_tracepoints(header, &out);
}
