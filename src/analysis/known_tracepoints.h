/* Picks out the samples of the tracepoints that an analysis understands, and reads their fields. */
#pragma once

#include "analysis/trace_formats.h"

#define MOST_KNOWN_FIELDS 5
#define NOT_KNOWN (-1)

/* A table ends with a zeroed row. Several rows may have one role. */
struct known_tracepoint {
	const char *name;
	int role;
	const char *fields[MOST_KNOWN_FIELDS];
};

struct known_event {
	bool is_looked_up;
	int role;
	const struct tracepoint_field *fields[MOST_KNOWN_FIELDS]; /* NULL where it has none */
};

/* Only `table` has to be set. */
struct known_tracepoints {
	const struct known_tracepoint *table;
	struct trace_formats formats;
	VECTOR(struct known_event) by_event;
};

void known_tracepoints_deinit(struct known_tracepoints *known);
const struct known_event *known_event_of(struct known_tracepoints *known,
					 const struct profile *profile, u32 event);
/* Whether any event of the profile has this role. */
bool known_tracepoints_have(struct known_tracepoints *known, const struct profile *profile,
			    int role);

/* The sample's role, or NOT_KNOWN. A field that this kernel lacks reads as 0. */
static inline int known_tracepoints_read(struct known_tracepoints *known,
					 const struct profile *profile, const struct sample *sample,
					 u64 values[MOST_KNOWN_FIELDS])
{
	const struct known_event *event = known_event_of(known, profile, sample->event);
	if (event->role == NOT_KNOWN || !sample->payload)
		return NOT_KNOWN;
	for (size_t i = 0; i < MOST_KNOWN_FIELDS; i++)
		values[i] =
			event->fields[i] ? field_number(event->fields[i], sample->payload->raw) : 0;
	return event->role;
}
