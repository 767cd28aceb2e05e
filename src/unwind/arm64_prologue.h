/* Unwinding arm64 code by reading back to where it built its frame. */
#pragma once

#include "unwind/rule.h"

/* The last store of the link register on the stack before `offset`; 0 if there is none near. */
u64 arm64_find_link_store(struct image *image, u64 offset);
/* By that store and what surrounds it, which may prove to be another function's. */
struct rule arm64_prologue_rule(struct image *image, u64 offset);
/* Whether the straight run of instructions through `offset` begins a frame, and the rule if so. */
bool arm64_entry_rule(struct image *image, u64 offset, u64 function_start, struct rule *rule);
/* Whether the function has pointed x29 at its frame record by the time it is at `offset`. */
bool arm64_has_linked_frame(struct image *image, u64 offset, u64 function_start);
/* Whether it does so in the straight run of instructions from `offset`. */
bool arm64_is_about_to_link(struct image *image, u64 offset);
