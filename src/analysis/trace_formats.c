#include "analysis/trace_formats.h"

struct trace_format {
	event_list copy; /* the profile's events move when a later input adds to them */
	struct tracepoint tracepoint;
};

void trace_formats_deinit(struct trace_formats *formats)
{
	vector_each(format, &formats->by_event) {
		if (!*format)
			continue;
		tracepoint_deinit(&(*format)->tracepoint);
		event_list_deinit(&(*format)->copy);
		free(*format);
	}
	vector_deinit(&formats->by_event);
	id_map_deinit(&formats->kernel_frames);
}

/* The pipeline adds a frame for each address that a format prints as a function. */
static const char *name_kernel_function(void *context, u64 address, u64 *function_start)
{
	struct trace_formats *formats = context;
	const struct profile *profile = formats->profile;
	for (; formats->frames_seen < profile->frames.count; formats->frames_seen++) {
		const struct frame *frame = &profile->frames.items[formats->frames_seen];
		if (frame->kind == CODE_KERNEL)
			*id_map_insert(&formats->kernel_frames, frame->offset, NULL) =
				formats->frames_seen;
	}
	const u32 *id = id_map_find(&formats->kernel_frames, address);
	const struct frame *frame = id ? &profile->frames.items[*id] : NULL;
	if (!frame || !frame->location_count || frame->symbol_offset >= BLANK_SYMBOL_OFFSET)
		return NULL;
	*function_start = address - frame->symbol_offset;
	return function_name(profile, frame_function(profile, frame));
}

struct tracepoint *trace_formats_get(struct trace_formats *formats, const struct profile *profile,
				     u32 event)
{
	struct trace_format **format = vector_at(&formats->by_event, event);
	if (!*format) {
		*format = NEW(struct trace_format);
		tracepoint_init(
			&(*format)->tracepoint,
			event_list_add_copy(&(*format)->copy, &profile->events.items[event]));
		(*format)->tracepoint.namer = name_kernel_function;
		(*format)->tracepoint.namer_context = formats;
		formats->profile = profile;
	}
	return &(*format)->tracepoint;
}

void trace_formats_write(struct trace_formats *formats, const struct profile *profile,
			 const struct sample *sample, struct output *out)
{
	if (sample->payload && sample->payload->raw.size &&
	    profile->events.items[sample->event].format)
		tracepoint_write(trace_formats_get(formats, profile, sample->event),
				 sample->payload->raw, out);
}
