#include "scripting/feed.h"

#include <ctype.h>

#include "scripting/value_names.h"

/* What perf gives a sample without a source of data: "not available" in each part. */
#define NO_DATA_SOURCE 0x5080021

static const char *const common_names[] = { "common_pid", "common_flags", "common_preempt_count",
					    "common_lock_depth" };

struct feed_event {
	struct event event; /* a copy, because the profile's moves */
	struct tracepoint tracepoint;
	const struct tracepoint_field *common[ARRAY_SIZE(common_names)];
};

static void put_unsigned(struct output *out, u64 value)
{
	output_text(out, " n");
	output_decimal(out, value, 0);
}

static void put_signed(struct output *out, s64 value)
{
	output_text(out, value < 0 ? " n-" : " n");
	output_decimal(out, value < 0 ? -(u64)value : (u64)value, 0);
}

static void put_undefined(struct output *out)
{
	output_text(out, " u");
}

static void put_hex(struct output *out, char type, struct bytes bytes)
{
	char *at = output_reserve(out, 2 + 2 * bytes.size);
	*at++ = ' ';
	*at++ = type;
	for (size_t i = 0; i < bytes.size; i++) {
		*at++ = "0123456789abcdef"[bytes.data[i] >> 4];
		*at++ = "0123456789abcdef"[bytes.data[i] & 15];
	}
	out->size += 2 + 2 * bytes.size;
}

static void put_text(struct output *out, const char *text)
{
	if (text)
		put_hex(out, 't', (struct bytes){ (const u8 *)text, strlen(text) });
	else
		put_undefined(out);
}

static void describe_values(struct output *out, struct tracepoint *tracepoint, const char *handler)
{
	static const char *const kinds[] = { [VALUE_FLAG_DELIMITER] = "delimiter",
					     [VALUE_FLAG] = "flag",
					     [VALUE_SYMBOL] = "symbol" };
	CLEANUP(value_names_deinit) value_names names = { 0 };
	value_names_find(tracepoint, &names);
	vector_each(name, &names) {
		output_text(out, kinds[name->kind]);
		put_text(out, handler);
		put_text(out, name->field);
		put_unsigned(out, name->value);
		put_text(out, name->text);
		output_char(out, '\n');
	}
}

static const struct feed_event *find_event(struct feed *feed, const struct profile *profile, u32 id)
{
	struct feed_event **known = vector_at(&feed->events, id);
	if (*known)
		return *known;
	struct feed_event *described = *known = NEW(struct feed_event);
	const struct event *event = &profile->events.items[id];
	AUTO_FREE char *handler =
		event_has_handler(event) ? language_handler_name(feed->language, event) : NULL;
	described->event = (struct event){ .name = text_copy(event->name),
					   .attr = event->attr,
					   .format = handler ? text_copy(event->format) : NULL };
	tracepoint_init(&described->tracepoint, &described->event);
	for (size_t i = 0; i < ARRAY_SIZE(common_names); i++)
		described->common[i] = tracepoint_find(&described->tracepoint, common_names[i]);

	struct output *out = &feed->out;
	output_text(out, "event");
	put_unsigned(out, id);
	put_text(out, event->name);
	put_hex(out, 'b', (struct bytes){ (const u8 *)&event->attr, sizeof event->attr });
	put_text(out, handler);
	vector_each(field, &described->tracepoint.fields)
		if (!field->is_common)
			put_text(out, field->name);
	output_char(out, '\n');
	if (handler)
		describe_values(out, &described->tracepoint, handler);
	return described;
}

static void describe_node(struct output *out, const struct profile *profile,
			  const struct frame *frame, const struct location *location, u64 address)
{
	const struct function *function = &profile->functions.items[location->function];
	bool is_code = frame->kind != CODE_TRUNCATED;
	const struct profile_image *image = &profile->images.items[frame->image];
	u32 dso = image->kind == IMAGE_KERNEL ? image->name : image->path;
	u32 offset = frame->symbol_offset == NO_SYMBOL_OFFSET ? 0 : frame->symbol_offset;
	char build_id[BUILD_ID_TEXT_SIZE];
	output_text(out, "node");
	put_unsigned(out, is_code ? address : 0);
	put_text(out, is_code && frame->image ? profile_text(profile, dso) : NULL);
	put_text(out, build_id_text(&image->build_id, build_id));
	put_text(out,
		 function->is_named || !is_code ? profile_text(profile, function->name) : NULL);
	put_unsigned(out, is_code ? frame->offset - offset : 0);
	put_unsigned(out, offset);
	put_text(out, location->file ? profile_text(profile, location->file) : NULL);
	put_unsigned(out, location->line);
	output_char(out, '\n');
}

/* The node of its innermost function; the others follow. */
static u32 find_nodes(struct feed *feed, const struct profile *profile, u32 thread, u32 frame_id)
{
	const struct frame *frame = &profile->frames.items[frame_id];
	u64 address = address_book_find(&feed->addresses, profile, thread, frame);
	/* One frame has an address in each process, and a new one when its image is mapped again.
	 */
	u32 *distance = id_map_insert(&feed->distances, address - frame->offset, NULL);
	if (!*distance)
		*distance = feed->distances.count;
	u32 *first = id_map_insert(&feed->nodes, pair_key(*distance, frame_id), NULL);
	if (!*first) {
		*first = feed->node_count + 1;
		feed->node_count += frame->location_count;
		for (u32 i = 0; i < frame->location_count; i++)
			describe_node(&feed->out, profile, frame,
				      &frame_locations(profile, frame)[i], address);
	}
	return *first - 1;
}

static void find_chain(struct feed *feed, const struct profile *profile,
		       const struct sample *sample)
{
	feed->chain.count = 0;
	u32 stack = profile->totals.items[sample->event].has_stacks ? sample->stack : 0;
	for (; stack; stack = profile->stacks.items[stack].parent) {
		const struct frame *frame = stack_frame(profile, stack);
		/* perf does not mark a frame-pointer chain that ends early. */
		if (frame->kind == CODE_TRUNCATED && frame->offset == TRUNCATED_CHAIN &&
		    profile->origin == ORIGIN_PERF_DATA)
			continue;
		u32 first = find_nodes(feed, profile, sample->thread,
				       profile->stacks.items[stack].frame);
		for (u32 i = 0; i < frame->location_count; i++)
			vector_push(&feed->chain, first + i);
	}
}

static bool is_plain_text(struct bytes text, struct bytes whole)
{
	for (size_t i = 0; i < text.size; i++)
		if (!isprint(text.data[i]) && !isspace(text.data[i]))
			return false;
	return whole.size && !whole.data[whole.size - 1];
}

/* With the types that perf gives, down to its not extending the sign of a narrow number. */
static void put_field(struct feed *feed, const struct tracepoint_field *field, struct bytes raw)
{
	struct output *out = &feed->out;
	bool is_perl = feed->language == LANGUAGE_PERL;
	struct bytes whole = field_bytes(field, raw);
	if (field->kind == FIELD_TEXT && (is_perl || is_plain_text(field_text(field, raw), whole)))
		put_hex(out, 't', field_text(field, raw));
	else if (field->kind != FIELD_NUMBER)
		put_hex(out, 'b', whole);
	else if (field->size < sizeof(u64))
		put_unsigned(out,
			     field_number(field, raw) & ((UINT64_C(1) << 8 * field->size) - 1));
	else if (field->is_signed)
		put_signed(out, (s64)field_number(field, raw));
	else
		put_unsigned(out, field_number(field, raw));
}

static void put_details(struct output *out, const struct event *event,
			const struct payload *payload, const struct frame *frame)
{
	u64 type = event->attr.sample_type;
	put_unsigned(out, payload->address);
	put_unsigned(out, payload->physical_address);
	put_unsigned(out,
		     type & PERF_SAMPLE_WEIGHT_STRUCT ? (u32)payload->latency : payload->latency);
	put_unsigned(out, type & PERF_SAMPLE_DATA_SRC ? payload->data_source : NO_DATA_SOURCE);
	put_unsigned(out, frame->kind == CODE_KERNEL ? PERF_RECORD_MISC_KERNEL :
			  frame->kind == CODE_GUEST  ? PERF_RECORD_MISC_GUEST_KERNEL :
						       PERF_RECORD_MISC_USER);
}

static void describe_sample(struct feed *feed, const struct profile *profile,
			    const struct sample *sample)
{
	static const struct payload no_payload;
	const struct payload *payload = sample->payload ? sample->payload : &no_payload;
	const struct feed_event *event = find_event(feed, profile, sample->event);
	const struct thread *thread = &profile->threads.items[sample->thread];
	const struct frame *frame = stack_frame(profile, sample->stack);
	u32 first_node = find_nodes(feed, profile, sample->thread,
				    profile->stacks.items[sample->stack].frame);
	find_chain(feed, profile, sample);

	struct output *out = &feed->out;
	output_text(out, "sample");
	put_unsigned(out, sample->event);
	put_signed(out, thread->pid);
	put_signed(out, thread->tid);
	put_signed(out, sample->cpu);
	put_unsigned(out, sample->time);
	put_unsigned(out, sample->weight);
	put_details(out, &event->event, payload, frame);
	put_text(out, profile_text(profile, thread->name));
	put_hex(out, 'b', payload->raw);
	put_unsigned(out, first_node + frame->location_count - 1);
	output_text(out, " l");
	for (size_t i = 0; i < feed->chain.count; i++) {
		output_text(out, i ? "," : "");
		output_decimal(out, feed->chain.items[i], 0);
	}
	for (size_t i = 0; i < ARRAY_SIZE(common_names); i++)
		put_signed(out, event->common[i] ?
					(s64)field_number(event->common[i], payload->raw) :
					-1);
	vector_each(field, &event->tracepoint.fields)
		if (!field->is_common)
			put_field(feed, field, payload->raw);
	output_char(out, '\n');
}

/* A script that has left wants no more, and its exit status says how it went. */
static struct error *feed_samples(struct sink *sink, struct profile *profile,
				  const struct sample *samples, size_t count)
{
	struct feed *feed = CONTAINER_OF(sink, struct feed, sink);
	for (size_t i = 0; i < count && !feed->out.failure; i++)
		describe_sample(feed, profile, &samples[i]);
	sink->is_done = feed->out.failure;
	return NULL;
}

static struct error *feed_task_event(struct sink *sink, struct profile *profile,
				     const struct task_event *event)
{
	struct feed *feed = CONTAINER_OF(sink, struct feed, sink);
	address_book_note(&feed->addresses, profile, event);
	if (event->kind != RECORD_SWITCH)
		return NULL;
	struct output *out = &feed->out;
	output_text(out, "switch");
	put_unsigned(out, event->time);
	put_signed(out, event->cpu);
	put_signed(out, profile->threads.items[event->thread].pid);
	put_signed(out, profile->threads.items[event->thread].tid);
	put_signed(out, profile->threads.items[event->other_thread].pid);
	put_signed(out, profile->threads.items[event->other_thread].tid);
	put_unsigned(out, event->is_out);
	put_unsigned(out, event->is_preempted);
	output_char(out, '\n');
	return NULL;
}

void feed_init(struct feed *feed, enum language language)
{
	*feed = (struct feed){
		.sink = { .samples = feed_samples,
			  .task_event = feed_task_event,
			  .needs_names = true },
		.language = language,
		.out = OUTPUT_IN_MEMORY,
	};
}

void feed_deinit(struct feed *feed)
{
	vector_each(event, &feed->events) {
		if (!*event)
			continue;
		tracepoint_deinit(&(*event)->tracepoint);
		event_deinit(&(*event)->event);
		free(*event);
	}
	vector_deinit(&feed->events);
	output_deinit(&feed->out);
	address_book_deinit(&feed->addresses);
	id_map_deinit(&feed->distances);
	id_map_deinit(&feed->nodes);
	vector_deinit(&feed->chain);
}
