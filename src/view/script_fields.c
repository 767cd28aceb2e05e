#include "view/script_fields.h"

#include "base/output.h"
#include "base/text.h"

#define WEIGHT_BITS (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT)

static const struct field {
	const char *name;
	enum script_field bit;
	u64 needs; /* one of these in sample_type */
	const char *record_flag;
} all_fields[] = {
	{ "comm", SCRIPT_COMM },
	{ "pid", SCRIPT_PID },
	{ "tid", SCRIPT_TID },
	{ "container", SCRIPT_CONTAINER },
	{ "cpu", SCRIPT_CPU },
	{ "misc", SCRIPT_MISC },
	{ "time", SCRIPT_TIME },
	{ "period", SCRIPT_PERIOD },
	{ "event", SCRIPT_EVENT },
	{ "trace", SCRIPT_TRACE },
	{ "addr", SCRIPT_ADDRESS, PERF_SAMPLE_ADDR, "-d" },
	{ "data_src", SCRIPT_DATA_SOURCE, PERF_SAMPLE_DATA_SRC, "-d" },
	{ "weight", SCRIPT_WEIGHT, WEIGHT_BITS, "-W" },
	{ "ins_lat", SCRIPT_INSTRUCTION_LATENCY, PERF_SAMPLE_WEIGHT_STRUCT, "-W" },
	{ "ip", SCRIPT_IP },
	{ "sym", SCRIPT_SYMBOL },
	{ "symoff", SCRIPT_SYMBOL_OFFSET },
	{ "dso", SCRIPT_DSO },
	{ "srcline", SCRIPT_SOURCE_LINE },
	{ "brstack", SCRIPT_BRANCHES, PERF_SAMPLE_BRANCH_STACK, "-b" },
	{ "brstacksym", SCRIPT_BRANCH_SYMBOLS, PERF_SAMPLE_BRANCH_STACK, "-b" },
	{ "brstackoff", SCRIPT_BRANCH_OFFSETS, PERF_SAMPLE_BRANCH_STACK, "-b" },
	{ "phys_addr", SCRIPT_PHYSICAL_ADDRESS, PERF_SAMPLE_PHYS_ADDR, "--phys-data" },
};

static const char *const type_prefixes[PERF_TYPE_MAX] = {
	[PERF_TYPE_HARDWARE] = "hw:",	   [PERF_TYPE_SOFTWARE] = "sw:",
	[PERF_TYPE_TRACEPOINT] = "trace:", [PERF_TYPE_HW_CACHE] = "hw:",
	[PERF_TYPE_RAW] = "raw:",	   [PERF_TYPE_BREAKPOINT] = "break:",
};

static struct error *find_field(const char *name, u32 *bit)
{
	AUTO_OUTPUT struct output names = OUTPUT_IN_MEMORY;
	for (size_t i = 0; i < ARRAY_SIZE(all_fields); i++) {
		if (text_equal(all_fields[i].name, name)) {
			*bit = all_fields[i].bit;
			return NULL;
		}
		output_format(&names, " %s", all_fields[i].name);
	}
	return error_hint(error_usage("sear has no field '%s'", name), "the fields are:%s",
			  output_contents(&names));
}

static struct error *parse_list(const char *text, struct field_choice *choice)
{
	CLEANUP(text_vector_deinit) text_vector words = { 0 };
	text_split(text, ',', &words);
	size_t changes = 0;
	vector_each(word, &words) {
		bool is_change = **word == '+' || **word == '-';
		u32 bit = 0;
		TRY(find_field(*word + is_change, &bit));
		*(**word == '-' ? &choice->removed : &choice->added) |= bit;
		changes += is_change;
	}
	if (changes && changes < words.count)
		return error_usage("give either a list of fields, or only +FIELD and -FIELD");
	choice->replaces_defaults = !changes;
	return NULL;
}

struct error *script_fields_parse(struct script_fields *fields, const char *text)
{
	const char *colon = strchr(text, ':');
	struct field_choice choice = { 0 };
	TRY(parse_list(colon ? colon + 1 : text, &choice));
	if (!colon && !choice.added && !choice.removed)
		return error_usage("no field is named");
	bool is_applied = false;
	for (size_t type = 0; type < PERF_TYPE_MAX; type++) {
		if (colon && !text_starts_with(text, type_prefixes[type]))
			continue;
		struct field_choice *old = &fields->by_type[type];
		if (choice.replaces_defaults)
			*old = choice;
		old->added = (old->added | choice.added) & ~choice.removed;
		old->removed = (old->removed & ~choice.added) | choice.removed;
		is_applied = true;
	}
	return is_applied ?
		       NULL :
		       error_usage("the event types are hw, sw, trace, raw and break, not '%.*s'",
				   (int)(colon - text), text);
}

static u32 default_fields(u32 type, bool shows_stacks)
{
	const u32 heading = SCRIPT_COMM | SCRIPT_TID | SCRIPT_CPU | SCRIPT_TIME | SCRIPT_EVENT;
	const u32 frame = SCRIPT_IP | SCRIPT_SYMBOL | SCRIPT_SYMBOL_OFFSET | SCRIPT_DSO;
	if (type == PERF_TYPE_TRACEPOINT)
		return heading | SCRIPT_TRACE | (shows_stacks ? frame : 0);
	const u32 memory = SCRIPT_ADDRESS | SCRIPT_DATA_SOURCE | SCRIPT_WEIGHT |
			   SCRIPT_INSTRUCTION_LATENCY | SCRIPT_PHYSICAL_ADDRESS;
	return heading | SCRIPT_PERIOD | frame | (type == PERF_TYPE_RAW ? memory : 0);
}

struct error *script_fields_of_event(const struct script_fields *fields, const struct event *event,
				     bool shows_stacks, u32 *chosen)
{
	u32 type = event->attr.type < PERF_TYPE_MAX ? event->attr.type : PERF_TYPE_HARDWARE;
	const struct field_choice *choice = &fields->by_type[type];
	*chosen = choice->replaces_defaults ? 0 : default_fields(type, shows_stacks);
	*chosen = (*chosen | choice->added) & ~choice->removed;
	for (const struct field *field = all_fields; field < all_fields + ARRAY_SIZE(all_fields);
	     field++) {
		if (!field->needs || event->attr.sample_type & field->needs)
			continue;
		if (choice->added & field->bit)
			return error_hint(
				error_new("the samples of %s have no %s", event->name, field->name),
				"record with %s", field->record_flag);
		*chosen &= ~field->bit;
	}
	return NULL;
}
