/* Unwinding x86-64 code that has no tables, by reading its instructions. */
#pragma once

#include "unwind/rule.h"

/* The rule for a thread that will next run the instruction at `offset`. */
struct rule x86_infer_rule(struct image *image, u64 offset, bool is_exact);
/*
 * Whether a way from the start of its function comes to `offset` with the caller's frame pointer.
 * `depth` is then from sp to the return address.
 */
bool x86_is_frameless_from_start(struct image *image, u64 offset, s32 *depth);
/* Whether `offset` is in the straight run of instructions that begins at the entry point. */
bool x86_runs_from_entry(struct image *image, u64 entry, u64 offset);
/* Whether the instruction before `offset` can be a call. */
bool x86_follows_call(struct image *image, u64 offset);
