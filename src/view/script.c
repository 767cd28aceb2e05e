#include "view/script.h"

#include "analysis/amount.h"
#include "analysis/syscall_tracer.h"
#include "base/escape.h"
#include "view/data_source_text.h"
#include "view/frame_text.h"
#include "view/header_text.h"
#include "view/number_text.h"
#include "view/task_text.h"

#define COMM_WIDTH 16
/* Past this, the formatted frames are forgotten. */
#define MAX_KEPT_TEXT (256 * MIB)
#define PREFETCHED_FRAMES 4

static struct error *prepare_event(struct script *script, const struct profile *profile, u32 id)
{
	struct script_event *event = vector_at(&script->events, id);
	if (LIKELY(event->is_prepared))
		return NULL;
	const struct event *recorded = &profile->events.items[id];
	bool has_stacks = profile->totals.items[id].has_stacks && !script->options->hides_stacks;
	TRY(script_fields_of_event(&script->options->fields, recorded, has_stacks, &event->fields));
	event->shows_stack = has_stacks && event->fields & SCRIPT_IP;
	event->steps_back = profile->origin == ORIGIN_PERF_DATA &&
			    recorded->attr.sample_type & PERF_SAMPLE_STACK_USER;
	u64 style = pair_key(event->fields & SCRIPT_FRAME_FIELDS,
			     event->shows_stack << 1 | event->steps_back);
	void **texts = pointer_map_insert(&script->frame_texts, style, NULL);
	if (!*texts)
		*texts = duplicate(&(struct frame_texts){ .text = OUTPUT_IN_MEMORY },
				   sizeof(struct frame_texts));
	event->frames = *texts;
	event->thread_text = event->name_text = OUTPUT_IN_MEMORY;
	event->is_prepared = true;
	return NULL;
}

static __attribute__((noinline)) void format_frame(const struct script *script,
						   const struct script_event *event,
						   const struct profile *profile, u32 id)
{
	struct frame_texts *texts = event->frames;
	const struct frame *frame = &profile->frames.items[id];
	struct frame_style style = { event->fields, script->options->full_source_path,
				     event->steps_back };
	if (!texts->text.size || texts->text.size > MAX_KEPT_TEXT) {
		memset(texts->by_frame.items, 0, texts->by_frame.count * sizeof(struct text_span));
		texts->text.size = 0;
		output_char(&texts->text, '\0');
	}
	size_t start = texts->text.size;
	/* perf does not mark a frame-pointer chain that ends early. */
	bool is_hidden = frame->kind == CODE_TRUNCATED && frame->offset == TRUNCATED_CHAIN &&
			 profile->origin == ORIGIN_PERF_DATA;
	if (!event->shows_stack)
		frame_text_alone(&texts->text, profile, frame, style);
	else if (!is_hidden)
		frame_text_in_stack(&texts->text, profile, frame, style);
	texts->by_frame.items[id] = (struct text_span){ start, texts->text.size - start };
}

static inline void write_frame(const struct script *script, const struct script_event *event,
			       const struct profile *profile, u32 frame)
{
	const struct text_span *span = vector_at(&event->frames->by_frame, frame);
	if (UNLIKELY(!span->start))
		format_frame(script, event, profile, frame);
	output_bytes(script->out, event->frames->text.data + span->start, span->size);
}

static void write_code(struct script *script, const struct script_event *event,
		       const struct profile *profile, const struct sample *sample)
{
	const struct stack *stacks = profile->stacks.items;
	if (!event->shows_stack) {
		output_char(script->out, ' ');
		output_hex(script->out,
			   address_book_find(&script->addresses, profile, sample->thread,
					     stack_frame(profile, sample->stack)),
			   16);
		write_frame(script, event, profile, stacks[sample->stack].frame);
		return;
	}
	output_char(script->out, '\n');
	u64 left = script->options->max_stack ? script->options->max_stack : UINT64_MAX;
	for (u32 stack = sample->stack; stack && left--; stack = stacks[stack].parent)
		write_frame(script, event, profile, stacks[stack].frame);
}

static void write_padded(struct output *out, const char *text, size_t width)
{
	output_repeat(out, ' ', (s64)width - (s64)strlen(text));
	output_printable(out, text);
}

static void write_thread(struct output *out, const struct profile *profile,
			 const struct script_event *event, u32 id)
{
	const struct thread *thread = &profile->threads.items[id];
	if (event->fields & SCRIPT_COMM) {
		write_padded(out, profile_text(profile, thread->name),
			     event->shows_stack ? 0 : COMM_WIDTH);
		output_char(out, ' ');
	}
	if (event->fields & SCRIPT_PID) {
		output_signed(out, thread->pid, 5);
		output_char(out, event->fields & SCRIPT_TID ? '/' : ' ');
	}
	if (event->fields & SCRIPT_TID) {
		output_signed(out, thread->tid, event->fields & SCRIPT_PID ? -5 : 5);
		output_char(out, ' ');
	}
	if (event->fields & SCRIPT_CONTAINER) {
		const struct container *container = &profile->containers.items[thread->container];
		u32 name = container->name ? container->name : container->id;
		output_printable(out, name ? profile_text(profile, name) : "-");
		output_char(out, ' ');
	}
}

static u64 shown_time(struct script *script, u64 time)
{
	if (!script->options->relative_times && !script->options->delta_times)
		return time;
	u64 base = script->has_base_time ? script->base_time : time;
	script->base_time = script->options->delta_times ? time : base;
	script->has_base_time = time;
	return time - MIN(base, time);
}

/* The fields that samples and task events share. */
static void write_heading(struct script *script, const struct profile *profile,
			  struct script_event *event, const struct sample *sample)
{
	struct output *out = script->out;
	if (event->recent_thread != sample->thread + 1) {
		event->recent_thread = sample->thread + 1;
		event->thread_text.size = 0;
		write_thread(&event->thread_text, profile, event, sample->thread);
	}
	output_bytes(out, event->thread_text.data, event->thread_text.size);
	if (event->fields & SCRIPT_CPU && sample->cpu >= 0) {
		output_char(out, '[');
		output_zero_padded(out, sample->cpu, 3);
		output_text(out, "] ");
	}
	if (event->fields & SCRIPT_MISC) {
		enum code_kind kind = stack_frame(profile, sample->stack)->kind;
		output_text(out, kind == CODE_KERNEL ? "K" : kind == CODE_GUEST ? "G" : "U");
		output_repeat(out, ' ', 5);
	}
	if (event->fields & SCRIPT_TIME &&
	    (sample->time ||
	     profile->events.items[sample->event].attr.sample_type & PERF_SAMPLE_TIME)) {
		output_seconds(out, shown_time(script, sample->time), 5,
			       script->options->in_nanoseconds);
		output_text(out, ": ");
	}
}

/* As in perf, the column is as wide as its widest text so far. */
static void write_data_source(struct script *script, u64 source)
{
	struct output *out = script->out;
	output_hex(out, source, 16);
	output_char(out, ' ');
	u64 start = out->written + out->size;
	data_source_text(out, source);
	size_t width = out->written + out->size - start;
	script->data_source_width = MAX(script->data_source_width, width);
	output_repeat(out, ' ', (s64)(script->data_source_width - width));
}

static void write_data_place(struct script *script, const struct profile *profile, u32 fields,
			     const struct sample *sample)
{
	struct output *out = script->out;
	struct data_place place =
		data_map_find(&script->data, profile, sample->thread, sample->payload->address);
	if (fields & SCRIPT_SYMBOL) {
		output_char(out, ' ');
		output_printable(out, place.symbol ? place.symbol : "[unknown]");
		if (place.symbol && fields & SCRIPT_SYMBOL_OFFSET)
			output_format(out, "+0x%" PRIx64, place.offset);
	}
	if (fields & SCRIPT_DSO) {
		output_text(out, " (");
		output_printable(out,
				 profile_text(profile, profile->images.items[place.image].path));
		output_char(out, ')');
	}
}

static void write_payload(struct script *script, const struct profile *profile, u32 fields,
			  const struct sample *sample)
{
	struct output *out = script->out;
	const struct payload *payload = sample->payload;
	if (fields & SCRIPT_TRACE)
		trace_formats_write(&script->formats, profile, sample, out);
	if (fields & SCRIPT_ADDRESS)
		output_hex(out, payload->address, 16);
	if (fields & SCRIPT_ADDRESS && event_is_page_fault(&profile->events.items[sample->event]))
		write_data_place(script, profile, fields, sample);
	if (fields & SCRIPT_DATA_SOURCE)
		write_data_source(script, payload->data_source);
	if (fields & SCRIPT_WEIGHT) {
		bool is_whole =
			profile->events.items[sample->event].attr.sample_type & PERF_SAMPLE_WEIGHT;
		output_decimal(out, is_whole ? payload->latency : (u32)payload->latency, 16);
	}
	if (fields & SCRIPT_INSTRUCTION_LATENCY)
		output_decimal(out, (u16)(payload->latency >> 32), 16);
}

static void write_sample(struct script *script, const struct profile *profile,
			 const struct sample *sample)
{
	struct output *out = script->out;
	struct script_event *event = &script->events.items[sample->event];
	write_heading(script, profile, event, sample);
	if (event->fields & SCRIPT_PERIOD) {
		output_decimal(out, sample->weight, 10);
		output_char(out, ' ');
	}
	if (event->fields & SCRIPT_EVENT) {
		if (event->name_text.size < script->event_name_width + 2) {
			event->name_text.size = 0;
			write_padded(&event->name_text, profile->events.items[sample->event].name,
				     script->event_name_width);
			output_text(&event->name_text, ": ");
		}
		output_bytes(out, event->name_text.data, event->name_text.size);
	}
	if (sample->payload)
		write_payload(script, profile, event->fields, sample);
	if (event->fields & SCRIPT_IP)
		write_code(script, event, profile, sample);
	if (sample->payload)
		branches_text(out, profile, sample->payload, event->fields);
	if (sample->payload && event->fields & SCRIPT_PHYSICAL_ADDRESS)
		output_hex(out, sample->payload->physical_address, 16);
	output_char(out, '\n');
}

static void begin(struct script *script, const struct profile *profile)
{
	if (!script->has_begun && script->options->shows_header)
		header_write(script->out, profile, false);
	script->has_begun = true;
	for (; script->events_measured < profile->events.count; script->events_measured++) {
		size_t width = strlen(profile->events.items[script->events_measured].name);
		script->event_name_width = MAX(script->event_name_width, width);
	}
}

/* Each step from a sample to the text of its frames misses the cache, so each is begun early. */
PREFETCHING prefetch(const struct frame_texts *texts, const struct stack *stacks,
		     const struct sample *ahead)
{
	__builtin_prefetch(&stacks[ahead[3 * PREFETCH_DISTANCE].stack]);
	u32 far = ahead[2 * PREFETCH_DISTANCE].stack, near = ahead[PREFETCH_DISTANCE].stack;
	for (size_t i = 0; i < PREFETCHED_FRAMES; i++) {
		if (stacks[far].frame < texts->by_frame.count)
			__builtin_prefetch(&texts->by_frame.items[stacks[far].frame]);
		if (stacks[near].frame < texts->by_frame.count) {
			struct text_span span = texts->by_frame.items[stacks[near].frame];
			__builtin_prefetch(texts->text.data + span.start);
			__builtin_prefetch(texts->text.data + span.start + span.size);
		}
		far = stacks[far].parent;
		near = stacks[near].parent;
	}
}

static struct error *write_samples(struct sink *sink, struct profile *profile,
				   const struct sample *samples, size_t count)
{
	struct script *script = CONTAINER_OF(sink, struct script, sink);
	begin(script, profile);
	for (const struct sample *sample = samples; sample < samples + count; sample++) {
		TRY(prepare_event(script, profile, sample->event));
		if ((size_t)(samples + count - sample) > 3 * PREFETCH_DISTANCE)
			prefetch(script->events.items[sample->event].frames, profile->stacks.items,
				 sample);
		/* "-F sw:" hides a type of event. */
		if (script->events.items[sample->event].fields)
			write_sample(script, profile, sample);
	}
	return script->out->failure ? output_flush(script->out) : NULL;
}

static bool is_shown(const struct script_options *options, enum record_kind kind)
{
	switch (kind) {
	case RECORD_MAPPING:
		return options->shows_mappings;
	case RECORD_COMM:
	case RECORD_FORK:
	case RECORD_EXIT:
		return options->shows_tasks;
	case RECORD_SWITCH:
		return options->shows_switches;
	case RECORD_LOST:
		return options->shows_losses;
	default:
		return false;
	}
}

static struct error *write_task_event(struct sink *sink, struct profile *profile,
				      const struct task_event *task)
{
	struct script *script = CONTAINER_OF(sink, struct script, sink);
	address_book_note(&script->addresses, profile, task);
	if (script->options->fields.by_type[PERF_TYPE_SOFTWARE].added & SCRIPT_ADDRESS)
		data_map_note(&script->data, profile, task);
	if (!is_shown(script->options, task->kind) || task->event >= profile->events.count)
		return NULL;
	begin(script, profile);
	TRY(prepare_event(script, profile, task->event));
	struct sample heading = { .time = task->time,
				  .thread = task->kind == RECORD_FORK && task->other_thread ?
						    task->other_thread :
						    task->thread,
				  .cpu = task->cpu,
				  .event = task->event };
	write_heading(script, profile, &script->events.items[task->event], &heading);
	task_event_text(script->out, profile, task);
	return NULL;
}

static struct error *flush(struct sink *sink, struct profile *profile)
{
	return output_flush(CONTAINER_OF(sink, struct script, sink)->out);
}

void script_init(struct script *script, const struct script_options *options, struct output *out)
{
	*script = (struct script){
		.sink = { write_samples, write_task_event, flush, .needs_names = true,
			  .ignores_stacks = options->hides_stacks },
		.options = options,
		.out = out,
	};
}

void script_finish(struct script *script, const struct profile *profile)
{
	begin(script, profile);
}

void script_deinit(struct script *script)
{
	hash_map_each(entry, &script->frame_texts) {
		struct frame_texts *texts = entry->value;
		vector_deinit(&texts->by_frame);
		output_deinit(&texts->text);
		free(texts);
	}
	pointer_map_deinit(&script->frame_texts);
	vector_each(event, &script->events) {
		output_deinit(&event->thread_text);
		output_deinit(&event->name_text);
	}
	vector_deinit(&script->events);
	address_book_deinit(&script->addresses);
	data_map_deinit(&script->data);
	trace_formats_deinit(&script->formats);
}
