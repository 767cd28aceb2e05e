/* Turns what a big-endian machine wrote into the host's byte order, in place. */
#pragma once

#include "event/decode.h"

void swap_attr(struct perf_event_attr *attr);
/* A kernel record whose header has been swapped already, in memory that may be written. */
void swap_record(const struct decoder *decoder, struct bytes raw);
