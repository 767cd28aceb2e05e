/*
 * A print format, compiled once. libtraceevent converts each constant from text and allocates for
 * each string at every sample. This gives the same text, and declines what it is not sure of.
 */
#pragma once

#include "event/tracepoint.h"

struct tep_event;

/* NULL if the format is left to the library. `parsed` is safe to run; both outlive the result. */
struct tracepoint_program *tracepoint_program_compile(const struct tracepoint *tracepoint,
						      const struct tep_event *parsed);
void tracepoint_program_destroy(struct tracepoint_program *program);
/*
 * Every field must lie within `raw`. Printable text that lasts until the next call, or no `data` if
 * this sample is left to the library.
 */
struct bytes tracepoint_program_run(struct tracepoint_program *program, struct bytes raw);
