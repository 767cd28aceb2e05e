/* Keeps the table of a live runtime from growing without end. */
#pragma once

#include "runtime/jit/code_table.h"

#define CODE_DROPPED UINT32_MAX

/*
 * Drops the code that had been wholly replaced by the time `horizon`. If more than `most_kept`
 * pieces are left, it drops the oldest too, unless they were sampled since the last call. Lines
 * from `*first_spare_line` on belong to no code yet, and are kept. `new_indexes` gets each code's
 * new index, or CODE_DROPPED.
 */
void code_table_prune(struct code_table *table, u64 horizon, size_t most_kept,
		      u32 *first_spare_line, u32_vector *new_indexes);
