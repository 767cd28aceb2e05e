/* The fields that a tracepoint prints as the name of a kernel function (%pS), such as call_site. */
#pragma once

#include "event/event.h"

#define MOST_CODE_FIELDS 3

struct code_fields {
	u16 offsets[MOST_CODE_FIELDS];
	u8 count;
	u8 size; /* of an address */
};

struct code_fields code_fields_find(const struct event *event);
/* 0 if the sample is too short. */
u64 code_fields_read(const struct code_fields *fields, size_t index, struct bytes raw);
