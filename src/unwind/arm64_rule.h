/* Chooses the source of the rule for an address in arm64 code. */
#pragma once

#include "unwind/rule.h"

struct rule arm64_compute_rule(struct image *image, u64 offset, u64 address, bool is_exact);
/* Whether, at this pc, the link register has the return address and x29 is still the caller's. */
bool arm64_caller_is_in_link(struct rule_cache *rules, struct image *image, u64 offset);
