#include "view/script_json.h"

#include "view/json.h"

static void write_item(struct output *line, const struct tracepoint_field *field, u64 item)
{
	if (field->is_signed)
		output_format(line, "%" PRId64, (s64)item);
	else
		output_decimal(line, item, 0);
}

static void write_field(struct output *line, const struct tracepoint_field *field, struct bytes raw)
{
	output_json_string(line, field->name);
	output_char(line, ':');
	if (field->kind == FIELD_NUMBER) {
		write_item(line, field, field_number(field, raw));
	} else if (field->kind == FIELD_TEXT) {
		struct bytes bytes = field_text(field, raw);
		AUTO_FREE char *text =
			text_copy_sized(bytes.size ? (const char *)bytes.data : "", bytes.size);
		output_json_string(line, text);
	} else {
		output_char(line, '[');
		for (size_t i = 0; i < field_bytes(field, raw).size / MAX(field->item_size, 1);
		     i++) {
			json_separate(line);
			write_item(line, field, field_item(field, raw, i));
		}
		output_char(line, ']');
	}
}

static void write_fields(struct output *line, const struct tracepoint *tracepoint, struct bytes raw)
{
	json_open(line, "fields", '{');
	vector_each(field, &tracepoint->fields) {
		if (field->is_common)
			continue;
		json_separate(line);
		write_field(line, field, raw);
	}
	output_char(line, '}');
}

static void write_stack(struct script_json *json, const struct profile *profile, u32 stack)
{
	json_open(&json->line, "stack", '[');
	for (u64 depth = 0; stack && (!json->max_stack || depth < json->max_stack); depth++) {
		const struct frame *frame = stack_frame(profile, stack);
		for (size_t i = 0; i < frame->location_count; i++) {
			json_separate(&json->line);
			output_json_string(
				&json->line,
				function_name(profile,
					      frame_locations(profile, frame)[i].function));
		}
		stack = profile->stacks.items[stack].parent;
	}
	output_char(&json->line, ']');
}

static void write_sample(struct script_json *json, const struct profile *profile,
			 const struct sample *sample)
{
	const struct thread *thread = &profile->threads.items[sample->thread];
	struct output *line = &json->line;
	line->size = 0;
	output_char(line, '{');
	json_text(line, "event", profile->events.items[sample->event].name);
	json_text(line, "comm", profile_text(profile, thread->name));
	if (thread->pid >= 0)
		json_number(line, "pid", thread->pid);
	if (thread->tid >= 0)
		json_number(line, "tid", thread->tid);
	if (sample->cpu >= 0)
		json_number(line, "cpu", sample->cpu);
	if (sample->time)
		json_number(line, "time_ns", sample->time);
	json_number(line, "period", sample->weight);
	const struct tracepoint *tracepoint =
		trace_formats_get(&json->formats, profile, sample->event);
	if (tracepoint->fields.count && sample->payload)
		write_fields(line, tracepoint, sample->payload->raw);
	write_stack(json, profile, sample->stack);
	output_text(line, "}\n");
	output_bytes(json->out, line->data, line->size);
}

static struct error *write_samples(struct sink *sink, struct profile *profile,
				   const struct sample *samples, size_t count)
{
	struct script_json *json = CONTAINER_OF(sink, struct script_json, sink);
	for (size_t i = 0; i < count; i++)
		write_sample(json, profile, &samples[i]);
	return json->out->failure ? output_flush(json->out) : NULL;
}

void script_json_init(struct script_json *json, u64 max_stack, struct output *out)
{
	*json = (struct script_json){
		.sink = { write_samples, .needs_names = true, .ignores_stacks = max_stack == 1 },
		.out = out,
		.max_stack = max_stack,
		.line = OUTPUT_IN_MEMORY,
	};
}

void script_json_deinit(struct script_json *json)
{
	trace_formats_deinit(&json->formats);
	output_deinit(&json->line);
}
