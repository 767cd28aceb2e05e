/* Unwinding arm64 code by reading on to where it returns. */
#pragma once

#include "unwind/rule.h"

/* A RULE_OWN's variant. */
enum arm64_rule {
	ARM64_RULE_LINK_ALONE, /* the link register is right, but the frame's size is not known */
	ARM64_RULE_GO_INJECTED, /* the offsets hold, but a signal handler made up the call */
};

/* For a thread that will next run the instruction at `offset`. RULE_NO_TABLES without an answer. */
struct rule arm64_flow_rule(struct image *image, u64 offset, bool is_exact);
/* The same for a thread that is about to return, with no call on the way. It is never wrong. */
struct rule arm64_epilogue_rule(struct image *image, u64 offset);
