#include "format/perf/plain_samples.h"

#define NEEDED_BITS (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW)
#define ALLOWED_BITS                                                              \
	(NEEDED_BITS | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_ID | \
	 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN)

static u8 place_word(u8 *next, u64 type, u64 bit)
{
	if (!(type & bit))
		return 0;
	*next += sizeof(u64);
	return *next - sizeof(u64);
}

static struct plain_layout lay_out(const struct perf_event_attr *attr, u16 event)
{
	u64 type = attr->sample_type;
	struct plain_layout layout = { .has_chain = type & PERF_SAMPLE_CALLCHAIN,
				       .event = event,
				       .period = attr->sample_period };
	u8 next = sizeof(struct perf_event_header);
	place_word(&next, type, PERF_SAMPLE_IDENTIFIER);
	place_word(&next, type, PERF_SAMPLE_IP);
	layout.task_at = place_word(&next, type, PERF_SAMPLE_TID);
	layout.time_at = place_word(&next, type, PERF_SAMPLE_TIME);
	place_word(&next, type, PERF_SAMPLE_ID);
	place_word(&next, type, PERF_SAMPLE_STREAM_ID);
	layout.cpu_at = place_word(&next, type, PERF_SAMPLE_CPU);
	layout.period_at = place_word(&next, type, PERF_SAMPLE_PERIOD);
	if ((type & NEEDED_BITS) == NEEDED_BITS && !(type & ~(u64)ALLOWED_BITS))
		layout.rest_at = next;
	return layout;
}

void plain_decoder_init(struct plain_decoder *plain, const struct decoder *decoder)
{
	const event_list *events = decoder->events;
	plain->decoder = decoder;
	if (events->count > 1 && decoder->sample_id_index >= 0)
		plain->id_at =
			sizeof(struct perf_event_header) + decoder->sample_id_index * sizeof(u64);
	for (size_t i = 0; i < events->count; i++) {
		struct plain_layout layout = lay_out(&events->items[i].attr, i);
		plain->time_at = !i || layout.time_at == plain->time_at ? layout.time_at : 0;
		vector_push(&plain->layouts, layout);
	}
}

void plain_decoder_deinit(struct plain_decoder *plain)
{
	vector_deinit(&plain->layouts);
}

const struct plain_layout *plain_decoder_look_up(struct plain_decoder *plain, u64 id)
{
	const u32 *event = id_map_find(&plain->decoder->event_by_id, id);
	if (!event)
		return NULL;
	plain->recent[id % REMEMBERED_IDS] =
		(struct remembered_id){ id, &plain->layouts.items[*event] };
	return &plain->layouts.items[*event];
}
