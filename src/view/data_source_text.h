/* Where a memory access was served from, in the words of `perf script -F data_src`. */
#pragma once

#include "base/output.h"

/* `value` is a union perf_mem_data_src: "|OP LOAD|LVL L1 hit|SNP None|TLB L1 hit|LCK No|..." */
void data_source_text(struct output *out, u64 value);
