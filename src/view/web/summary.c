#include "view/web/summary.h"

#include "base/text.h"
#include "view/json.h"

static void write_verdict(struct output *out, const struct verdict *verdict)
{
	json_open(out, "verdict", '{');
	json_number(out, "samples", verdict->samples);
	json_flag(out, "has_stacks", verdict->has_stacks);
	json_number(out, "whole_stacks", verdict->whole_stacks);
	json_number(out, "frames", verdict->frames);
	json_number(out, "named_frames", verdict->named_frames);
	json_number(out, "lost", verdict->lost);
	json_number(out, "throttles", verdict->throttles);
	json_open(out, "advice", '[');
	vector_each(advice, &verdict->advice) {
		json_separate(out);
		output_json_string(out, *advice);
	}
	output_text(out, "]}");
}

static void write_recording(struct output *out, const struct store *store, u32 index)
{
	const struct stored_recording *recording = &store->recordings[index];
	json_open_item(out);
	json_text(out, "name", store_text(store, recording->name));
	json_key(out, "duration");
	output_format(out, "%" PRIu64 ".%06" PRIu64, recording->duration / US_PER_SECOND,
		      recording->duration % US_PER_SECOND);
	json_open(out, "events", '[');
	vector_each(series, &store->series) {
		if (series->recording != index)
			continue;
		json_open_item(out);
		json_text(out, "name", store_text(store, series->event));
		json_flag(out, "counts_time", series->counts_time);
		output_char(out, '}');
	}
	output_char(out, ']');
	json_flag(out, "is_text", recording->is_text);
	write_verdict(out, &recording->verdict);
	json_open(out, "facts", '[');
	vector_each(fact, &recording->facts) {
		if (text_equal(fact->name, FACT_ADVICE))
			continue;
		json_open_item(out);
		json_text(out, "name", fact->name);
		json_text(out, "value", fact->value);
		output_char(out, '}');
	}
	output_text(out, "]}");
}

void summary_write(const struct store *store, bool is_live, struct output *out)
{
	output_char(out, '{');
	json_flag(out, "is_live", is_live);
	json_open(out, "recordings", '[');
	for (u32 i = 0; i < store->recording_count; i++)
		write_recording(out, store, i);
	output_text(out, "]}");
}
