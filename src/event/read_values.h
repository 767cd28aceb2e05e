/*
 * A sample of an event with :S carries the counts of its group. It stands for one sample of each
 * member, weighted by what that member has counted since the last.
 */
#pragma once

#include "base/cursor.h"
#include "event/decode.h"

/* Zeroed, it has nothing pending. */
struct read_values {
	struct record record;
	struct cursor values; /* that have yet to become samples */
	size_t id_offset, stride;
	struct u64_map last;
};

static inline bool has_read_values(const struct perf_event_attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_READ && attr->read_format & PERF_FORMAT_ID;
}

static inline bool read_values_are_pending(const struct read_values *pending)
{
	return pending->values.at != pending->values.end;
}

/* The sample's bytes must last until read_values_next() has run dry. */
void read_values_start(struct read_values *pending, const struct decoder *decoder,
		       const struct record *sample);
bool read_values_next(struct read_values *pending, const struct decoder *decoder,
		      struct record *sample);
void read_values_deinit(struct read_values *pending);
