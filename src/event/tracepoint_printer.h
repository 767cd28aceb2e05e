/* A format's "print fmt", run by libtraceevent. */
#pragma once

#include "event/tracepoint.h"

NEVER_NULL struct tracepoint_printer *tracepoint_printer_create(struct tracepoint *tracepoint);
void tracepoint_printer_destroy(struct tracepoint_printer *printer);
/* Every field must lie within `raw`. Valid until the next call; NULL if it cannot be printed. */
const char *tracepoint_printer_run(struct tracepoint_printer *printer, struct bytes raw);
/* The format as the library parsed it, or NULL if it cannot be printed. */
const struct tep_event *tracepoint_printer_parsed(const struct tracepoint_printer *printer);
