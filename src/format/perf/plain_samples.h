/*
 * A shortcut past the general decoder for the samples of tracepoints, which come by the million and
 * whose fields have fixed places.
 */
#pragma once

#include "base/cursor.h"
#include "event/decode.h"

#define REMEMBERED_IDS 256

struct plain_sample {
	u64 time, period;
	s32 pid, tid, cpu;
	u16 event;
	struct bytes fields;
};

/* Offsets from the start of the record; 0 for what it lacks. */
struct plain_layout {
	u8 task_at, time_at, cpu_at, period_at;
	u8 rest_at; /* 0 if the event's samples are not plain */
	bool has_chain;
	u16 event;
	u64 period;
};

struct plain_decoder {
	const struct decoder *decoder;
	u32 time_at; /* 0 unless every event's samples have their time there */
	u32 id_at; /* 0 if all samples are the first event's */
	VECTOR(struct plain_layout) layouts;
	struct remembered_id {
		u64 id;
		const struct plain_layout *layout;
	} recent[REMEMBERED_IDS];
};

/* `plain` is zeroed, and `decoder` outlives it. */
void plain_decoder_init(struct plain_decoder *plain, const struct decoder *decoder);
void plain_decoder_deinit(struct plain_decoder *plain);
/* NULL for an id that no event has yet. */
const struct plain_layout *plain_decoder_look_up(struct plain_decoder *plain, u64 id);

/* As decode_time(). */
static inline u64 plain_decode_time(const struct plain_decoder *plain, struct bytes raw)
{
	if (UNLIKELY(load_u32(raw.data) != PERF_RECORD_SAMPLE || !plain->time_at ||
		     raw.size < plain->time_at + sizeof(u64)))
		return decode_time(plain->decoder, raw);
	u64 time = load_u64(raw.data + plain->time_at);
	return time == UINT64_MAX ? 0 : time;
}

/* False leaves the record, which may be of any kind or malformed, to the general decoder. */
static inline bool plain_decode(struct plain_decoder *plain, struct bytes raw,
				struct plain_sample *sample)
{
	if (load_u32(raw.data) != PERF_RECORD_SAMPLE || raw.size < plain->id_at + sizeof(u64))
		return false;
	const struct plain_layout *layout = plain->layouts.items;
	if (plain->id_at) {
		u64 id = load_u64(raw.data + plain->id_at);
		const struct remembered_id *recent = &plain->recent[id % REMEMBERED_IDS];
		layout = LIKELY(recent->id == id) ? recent->layout :
						    plain_decoder_look_up(plain, id);
	}
	if (!layout || !layout->rest_at)
		return false;
	struct cursor rest = cursor_at(raw, layout->rest_at);
	if (layout->has_chain)
		cursor_take_array(&rest, cursor_u64(&rest), sizeof(u64));
	sample->fields = cursor_bytes(&rest, cursor_u32(&rest));
	if (rest.failed)
		return false;
	sample->time = load_u64(raw.data + layout->time_at);
	sample->period =
		layout->period_at ? load_u64(raw.data + layout->period_at) : layout->period;
	sample->pid = (s32)load_u32(raw.data + layout->task_at);
	sample->tid = (s32)load_u32(raw.data + layout->task_at + sizeof(u32));
	sample->cpu = layout->cpu_at ? (s32)load_u32(raw.data + layout->cpu_at) : -1;
	sample->event = layout->event;
	return true;
}
