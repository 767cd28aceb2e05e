/* A format's "print fmt", parsed by libtraceevent, which also runs what cannot be compiled. */
#pragma once

#include "event/tracepoint.h"

NEVER_NULL struct tracepoint_printer *tracepoint_printer_create(struct tracepoint *tracepoint);
void tracepoint_printer_destroy(struct tracepoint_printer *printer);
/* Every field must lie within `raw`. False if it cannot be printed; then nothing is written. */
bool tracepoint_printer_write(struct tracepoint_printer *printer, struct bytes raw,
			      struct output *output);
/* The library's own text, valid until the next call, or NULL. */
const char *tracepoint_printer_run(struct tracepoint_printer *printer, struct bytes raw);
/* The format as the library parsed it, or NULL if it cannot be printed. */
const struct tep_event *tracepoint_printer_parsed(const struct tracepoint_printer *printer);
