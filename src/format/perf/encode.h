/* From struct record to the layouts of a perf.data: the reverse of event/decode.h. */
#pragma once

#include "base/output.h"
#include "event/event.h"
#include "format/perf/header.h"

/* Writes a header whose size encode_finish() fills in. `out` is in memory. */
size_t encode_start(struct output *out, u32 type, u16 misc);
/* Pads the record to whole words. One that is too large is taken back, and the result is false. */
bool encode_finish(struct output *out, size_t start);

/* A mapping, name, fork, exit, switch, loss or throttle. Other kinds give nothing. */
void encode_side_band(struct output *out, const struct event *event, const struct record *record);
/* `type` is TOOL_RECORD_BUILD_ID, or 0 for an entry of the feature section. */
void encode_build_id(struct output *out, u32 type, const struct named_build_id *entry);
