/* Stepping out of a leaf that has no frame, and no plain `ret` ahead to say so. V8 has many. */
#pragma once

#include "unwind/rule.h"

/*
 * A RULE_OWN if `code` begins inside `pop R; move rsp; push R; ret`, which returns and drops the
 * call's arguments.
 */
bool x86_argument_drop_rule(struct bytes code, struct rule *rule);
/* A RULE_OWN for that, or where the way from the function's start to `offset` sets up no frame. */
bool x86_frameless_rule(struct image *image, u64 offset, struct rule *rule);
/* Steps by one of these rules. Nothing is changed if it leads to no return address. */
bool x86_step_frameless(struct walk *walk, struct rule rule);
/* Whether `pc` follows a call, or is in code that cannot be read. */
bool x86_is_return_address(const struct walk *walk, u64 pc);
