#include "event/read_values.h"

void read_values_start(struct read_values *pending, const struct decoder *decoder,
		       const struct record *sample)
{
	const struct perf_event_attr *attr = &decoder->events->items[sample->event].attr;
	struct sample_extras extras;
	decode_details(attr, sample->raw, &extras);
	size_t times = sizeof(u64) * (!!(attr->read_format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
				      !!(attr->read_format & PERF_FORMAT_TOTAL_TIME_RUNNING));
	bool is_group = attr->read_format & PERF_FORMAT_GROUP;
	size_t id_offset = sizeof(u64) + (is_group ? 0 : times);
	*pending = (struct read_values){
		.last = pending->last,
		.record = *sample,
		.values = cursor_at(extras.read_values, is_group ? sizeof(u64) + times : 0),
		.id_offset = id_offset,
		.stride = id_offset + sizeof(u64) * (attr->read_format & PERF_FORMAT_LOST ? 2 : 1),
	};
}

bool read_values_next(struct read_values *pending, const struct decoder *decoder,
		      struct record *sample)
{
	const struct event *events = decoder->events->items;
	const struct perf_event_attr *leader = &events[pending->record.event].attr;
	for (const u8 *entry; (entry = cursor_take(&pending->values, pending->stride));) {
		u64 id = load_u64(entry + pending->id_offset);
		const u32 *event = id_map_find(&decoder->event_by_id, id);
		if (!event)
			continue;
		/* An inherited counter has one id, and a count for each thread. */
		u64 counter = leader->inherit ? pair_key(pending->record.tid, 0) ^ id : id;
		u64 *last = u64_map_insert(&pending->last, counter, NULL);
		u64 value = load_u64(entry);
		u64 period = value >= *last ? value - *last : value;
		*last = value;
		if (!period)
			continue;
		*sample = pending->record;
		sample->event = *event;
		sample->sample.period = period;
		if (events[*event].attr.sample_regs_user != leader->sample_regs_user)
			sample->sample.registers = NULL;
		return true;
	}
	return false;
}

void read_values_deinit(struct read_values *pending)
{
	u64_map_deinit(&pending->last);
}
