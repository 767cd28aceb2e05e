/* From the kernel's layout of records (linux/perf_event.h) to struct record. */
#pragma once

#include "base/hash.h"
#include "event/event.h"
#include "event/record.h"

/* Tells which event a record belongs to, and so how it is laid out. */
struct decoder {
	const event_list *events;
	struct id_map event_by_id;
	int sample_id_index; /* in u64s from the start of a sample's body, or -1 */
	int trailer_id_index; /* in u64s back from the end of another record, or -1 */
};

/* `events` is not empty and outlives the decoder. Their `ids` are read now. */
void decoder_init(struct decoder *decoder, const event_list *events);
void decoder_deinit(struct decoder *decoder);
void decoder_add_id(struct decoder *decoder, u64 id, u32 event);

/* In all of these, `raw` is one whole record with its header, in the host's byte order. */

/* Just enough to order a record. 0 if it has no time. */
u64 decode_time(const struct decoder *decoder, struct bytes raw);
/* False if it is malformed. The result points into `raw`; its `block` is NULL. */
bool decode_record(const struct decoder *decoder, struct bytes raw, struct record *record);
/* The rarer fields of a sample that decode_record() accepted. */
void decode_details(const struct perf_event_attr *attr, struct bytes raw,
		    struct sample_extras *extras);
/* By its bit in sample_regs_intr; 0 if the sample lacks it. */
u64 decode_interrupted_register(const struct perf_event_attr *attr, struct bytes raw, u8 number);
