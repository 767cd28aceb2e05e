/* An event's settings as text. */
#pragma once

#include <linux/perf_event.h>

#include "base/output.h"

/* "type: 1, size: 128, ...": each field that is not zero, as `perf evlist -v` prints them. */
void attr_write(const struct perf_event_attr *attr, struct output *out);
