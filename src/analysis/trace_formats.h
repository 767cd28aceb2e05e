/* The formats of a profile's tracepoints, each parsed when it is first needed. */
#pragma once

#include "event/tracepoint.h"
#include "profile/sink.h"

/* Zeroed, it is empty. */
struct trace_formats {
	VECTOR(struct trace_format *) by_event;
	const struct profile *profile;
	struct id_map kernel_frames; /* by address, of the profile's first `frames_seen` */
	size_t frames_seen;
};

void trace_formats_deinit(struct trace_formats *formats);
/* It has no fields if the event is no tracepoint. */
struct tracepoint *trace_formats_get(struct trace_formats *formats, const struct profile *profile,
				     u32 event);
/* The sample's fields as `perf script` prints them, or nothing if it has none. */
void trace_formats_write(struct trace_formats *formats, const struct profile *profile,
			 const struct sample *sample, struct output *out);
