/* Chooses the source of the rule for an address in arm64 code. */
#pragma once

#include "unwind/rule.h"

struct rule arm64_compute_rule(struct image *image, u64 offset, u64 address, bool is_exact);
