#include "analysis/sort_keys.h"

#include "analysis/branch.h"
#include "analysis/trace_formats.h"
#include "base/text.h"

static struct cell text_cell(const struct key_input *input, u32 string, s64 number)
{
	return (struct cell){ profile_text(input->profile, string), number };
}

static const struct thread *thread_of(const struct key_input *input)
{
	return &input->profile->threads.items[input->context->thread];
}

static const struct function *function_of(const struct key_input *input)
{
	return &input->profile->functions.items[input->location.function];
}

static struct cell comm_cell(const struct key_input *input)
{
	return text_cell(input, thread_of(input)->name, 0);
}

static struct cell thread_cell(const struct key_input *input)
{
	return text_cell(input, thread_of(input)->name, thread_of(input)->tid);
}

static struct cell process_cell(const struct key_input *input)
{
	return text_cell(input, 0, thread_of(input)->pid);
}

static struct cell container_cell(const struct key_input *input)
{
	const struct container *container =
		&input->profile->containers.items[thread_of(input)->container];
	u32 name = container->name ? container->name : container->id;
	return text_cell(input, name ? name : string_pool_add(&input->profile->strings, "[host]"),
			 0);
}

static struct cell cpu_cell(const struct key_input *input)
{
	return text_cell(input, 0, input->context->cpu);
}

static struct cell time_cell(const struct key_input *input)
{
	return text_cell(input, 0, (s64)input->context->time);
}

static struct cell dso_cell(const struct key_input *input)
{
	const struct function *function = function_of(input);
	u32 image = function->kind == CODE_TRUNCATED ? 0 : function->image;
	return text_cell(input, input->profile->images.items[image].name, 0);
}

static struct cell symbol_cell(const struct key_input *input)
{
	const struct function *function = function_of(input);
	return text_cell(input, function->name,
			 (function->kind == CODE_KERNEL ? SYMBOL_KERNEL : 0) |
				 (function->kind == CODE_GUEST ? SYMBOL_GUEST : 0) |
				 (function->is_inlined ? SYMBOL_INLINED : 0));
}

static struct cell file_cell(const struct key_input *input)
{
	const char *path = profile_text(input->profile, input->location.file);
	const char *shown = !*path ? "[unknown]" : input->full_source_path ? path : path_base(path);
	return text_cell(input, string_pool_add(&input->profile->strings, shown), 0);
}

static struct cell line_cell(const struct key_input *input)
{
	if (!input->location.file)
		return text_cell(input, function_of(input)->name, 0);
	return (struct cell){ file_cell(input).text, input->location.line };
}

static struct cell trace_cell(const struct key_input *input)
{
	return text_cell(input, input->detail->texts[input->key], 0);
}

static struct cell answer_cell(const struct key_input *input, u64 yes, u64 known)
{
	u64 flags = input->detail->branch_flags;
	const char *answer = known && !(flags & known) ? "N/A" : flags & yes ? "Y" : "N";
	return text_cell(input, string_pool_add(&input->profile->strings, answer), 0);
}

static struct cell mispredict_cell(const struct key_input *input)
{
	return answer_cell(input, BRANCH_MISPREDICTED, BRANCH_MISPREDICTED | BRANCH_PREDICTED);
}

static struct cell abort_cell(const struct key_input *input)
{
	return answer_cell(input, BRANCH_ABORTED, 0);
}

static struct cell transaction_cell(const struct key_input *input)
{
	return answer_cell(input, BRANCH_IN_TRANSACTION, 0);
}

static struct cell cycles_cell(const struct key_input *input)
{
	return text_cell(input, 0, branch_cycles(input->detail->branch_flags));
}

/* A name that is cut short means the first that it fits, as in perf. */
static const struct sort_key all_keys[] = {
	{ "pid", "    Pid:Command", CELL_THREAD, 0, thread_cell },
	{ "comm", "Command", CELL_TEXT, 0, comm_cell },
	{ "dso", "Shared Object", CELL_TEXT, NEEDS_CODE, dso_cell },
	{ "symbol", "Symbol", CELL_SYMBOL, NEEDS_CODE, symbol_cell },
	{ "cpu", "CPU", CELL_CPU, NEEDS_CPU, cpu_cell },
	{ "srcline", "Source:Line", CELL_LINE, NEEDS_CODE | NEEDS_LINES, line_cell },
	{ "srcfile", "Source File", CELL_TEXT, NEEDS_CODE | NEEDS_LINES, file_cell },
	{ "trace", "Trace output", CELL_TEXT, NEEDS_TRACE, trace_cell },
	{ "time", "Time", CELL_TIME, NEEDS_TIME, time_cell },
	{ "tgid", "Process", CELL_COUNT, 0, process_cell },
	{ "container", "Container", CELL_TEXT, 0, container_cell },
	{ "dso_from", "Source Shared Object", CELL_TEXT, NEEDS_BRANCH, dso_cell, AT_BRANCH_SOURCE },
	{ "dso_to", "Target Shared Object", CELL_TEXT, NEEDS_BRANCH, dso_cell, AT_BRANCH_TARGET },
	{ "symbol_from", "Source Symbol", CELL_SYMBOL, NEEDS_BRANCH, symbol_cell,
	  AT_BRANCH_SOURCE },
	{ "symbol_to", "Target Symbol", CELL_SYMBOL, NEEDS_BRANCH, symbol_cell, AT_BRANCH_TARGET },
	{ "srcline_from", "From Source:Line", CELL_LINE, NEEDS_BRANCH, line_cell,
	  AT_BRANCH_SOURCE },
	{ "srcline_to", "To Source:Line", CELL_LINE, NEEDS_BRANCH, line_cell, AT_BRANCH_TARGET },
	{ "mispredict", "Branch Mispredicted", CELL_TEXT, NEEDS_BRANCH, mispredict_cell },
	{ "abort", "Transaction abort", CELL_TEXT, NEEDS_BRANCH, abort_cell },
	{ "in_tx", "Branch in transaction", CELL_TEXT, NEEDS_BRANCH, transaction_cell },
	{ "cycles", "Basic Block Cycles", CELL_COUNT, NEEDS_BRANCH, cycles_cell },
};

/* "FIELD" or "EVENT.FIELD". Appends the names of the fields that it passes over. */
static bool find_field_key(struct profile *profile, const char *name, struct sort_key *key,
			   struct output *names)
{
	const char *dot = strrchr(name, '.');
	AUTO_FREE char *event_name = text_copy_sized(name, dot ? dot - name : 0);
	CLEANUP(trace_formats_deinit) struct trace_formats formats = { 0 };
	for (size_t i = 0; i < profile->events.count; i++) {
		if (!strstr(profile->events.items[i].name, event_name))
			continue;
		const struct tracepoint *tracepoint = trace_formats_get(&formats, profile, i);
		vector_each(field, &tracepoint->fields) {
			if (text_equal(field->name, dot ? dot + 1 : name)) {
				const char *kept = profile_text(
					profile, string_pool_add(&profile->strings, field->name));
				*key = (struct sort_key){ kept, kept, CELL_TEXT, NEEDS_FIELD,
							  trace_cell };
				return true;
			}
			if (!field->is_common && names->size < 1000)
				output_format(names, " %s", field->name);
		}
	}
	return false;
}

static struct error *find_key(struct profile *profile, const char *name, struct sort_key *key)
{
	AUTO_OUTPUT struct output names = OUTPUT_IN_MEMORY;
	const char *wanted = text_equal(name, "tid") ? "pid" : name;
	for (size_t i = 0; i < ARRAY_SIZE(all_keys); i++) {
		*key = all_keys[i];
		if (strncasecmp(key->name, wanted, strlen(wanted)) == 0)
			return NULL;
		output_format(&names, " %s", key->name);
	}
	if (find_field_key(profile, name, key, &names))
		return NULL;
	return error_hint(error_usage("sear has no sort key '%s'", name), "the keys are:%s",
			  output_contents(&names));
}

struct error *sort_keys_add(struct sort_keys *keys, struct profile *profile, const char *name,
			    u32 *index)
{
	struct sort_key key;
	TRY(find_key(profile, name, &key));
	for (*index = 0; *index < keys->count; ++*index)
		if (keys->items[*index].name == key.name)
			return NULL;
	if (keys->count == MAX_SORT_KEYS)
		return error_usage("a table can have %d sort keys at most", MAX_SORT_KEYS);
	keys->items[keys->count++] = key;
	keys->needs |= key.needs;
	return NULL;
}

struct cell sort_key_cell(const struct sort_key *key, struct key_input input)
{
	if (key->place != AT_SAMPLE) {
		u32 frame = key->place == AT_BRANCH_SOURCE ? input.detail->from_frame :
							     input.detail->to_frame;
		input.location =
			frame_own_location(input.profile, &input.profile->frames.items[frame]);
	}
	return key->cell(&input);
}

int cell_compare(enum cell_shape shape, const struct cell *a, const struct cell *b)
{
	int by_number = COMPARE(a->number, b->number);
	if (a->text == b->text || (shape == CELL_THREAD && by_number))
		return by_number;
	int by_text = strcmp(a->text, b->text);
	return by_text ? by_text : by_number;
}
