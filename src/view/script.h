/* The sink that prints each sample as `perf script` does. */
#pragma once

#include "analysis/data_map.h"
#include "analysis/trace_formats.h"
#include "base/output.h"
#include "profile/addresses.h"
#include "view/script_fields.h"

struct script_options {
	struct script_fields fields;
	u64 max_stack; /* 0: no limit */
	bool hides_stacks;
	bool in_nanoseconds, relative_times, delta_times;
	bool full_source_path;
	bool shows_header;
	bool shows_tasks, shows_mappings, shows_losses, shows_switches;
};

/* Each frame is formatted once for each style, and then copied. */
struct frame_texts {
	VECTOR(struct text_span) by_frame;
	struct output text;
};

struct text_span {
	u32 start, size; /* `start` is 0 until it is written */
};

struct script_event {
	u32 fields;
	bool is_prepared, shows_stack, steps_back;
	struct frame_texts *frames;
	u32 recent_thread; /* plus 1 */
	struct output thread_text, name_text; /* the fields of that thread, and the event's own */
};

struct script {
	struct sink sink;
	const struct script_options *options;
	struct output *out;
	VECTOR(struct script_event) events;
	struct pointer_map frame_texts; /* by style */
	struct address_book addresses;
	struct data_map data;
	struct trace_formats formats;
	size_t event_name_width, events_measured, data_source_width;
	u64 base_time;
	bool has_begun, has_base_time;
};

void script_init(struct script *script, const struct script_options *options, struct output *out);
void script_deinit(struct script *script);
/* After the reading: prints the header if no record came to cause that. */
void script_finish(struct script *script, const struct profile *profile);
