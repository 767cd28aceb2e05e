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
