/* Which fields `script` prints for an event: perf's defaults, changed by -F. */
#pragma once

#include "base/error.h"
#include "event/event.h"

/* The first five describe a frame. */
enum script_field {
	SCRIPT_IP = 1 << 0,
	SCRIPT_SYMBOL = 1 << 1,
	SCRIPT_SYMBOL_OFFSET = 1 << 2,
	SCRIPT_DSO = 1 << 3,
	SCRIPT_SOURCE_LINE = 1 << 4,
	SCRIPT_COMM = 1 << 5,
	SCRIPT_PID = 1 << 6,
	SCRIPT_TID = 1 << 7,
	SCRIPT_CPU = 1 << 8,
	SCRIPT_MISC = 1 << 9,
	SCRIPT_TIME = 1 << 10,
	SCRIPT_PERIOD = 1 << 11,
	SCRIPT_EVENT = 1 << 12,
	SCRIPT_TRACE = 1 << 13,
	SCRIPT_ADDRESS = 1 << 14,
	SCRIPT_DATA_SOURCE = 1 << 15,
	SCRIPT_WEIGHT = 1 << 16,
	SCRIPT_PHYSICAL_ADDRESS = 1 << 17,
	SCRIPT_BRANCHES = 1 << 18,
	SCRIPT_BRANCH_SYMBOLS = 1 << 19,
	SCRIPT_BRANCH_OFFSETS = 1 << 20,
	SCRIPT_CONTAINER = 1 << 21,
	SCRIPT_INSTRUCTION_LATENCY = 1 << 22,
};

#define SCRIPT_FRAME_FIELDS 31

/* Zeroed, it means the defaults. */
struct script_fields {
	struct field_choice {
		u32 added, removed;
		bool replaces_defaults;
	} by_type[PERF_TYPE_MAX];
};

/* One -F: "[hw:|sw:|trace:|raw:|break:]FIELD,..." or the same with +FIELD and -FIELD. */
MUST_USE struct error *script_fields_parse(struct script_fields *fields, const char *text);
/* An error if a field was asked for by name and the event did not record it. */
MUST_USE struct error *script_fields_of_event(const struct script_fields *fields,
					      const struct event *event, bool shows_stacks,
					      u32 *chosen);
