/* What the processor says about a memory access (union perf_mem_data_src), in words. */
#pragma once

#include "base/output.h"

enum access_aspect { ACCESS_TYPE, ACCESS_LEVEL, ACCESS_SNOOP, ACCESS_TLB, ACCESS_LOCK };

/* "N/A" where it says nothing. */
void data_source_write(struct output *out, enum access_aspect aspect, u64 source);
