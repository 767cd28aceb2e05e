/* The flags of a branch record, laid out as in struct perf_branch_entry. */
#pragma once

#include "base/types.h"

enum branch_flag {
	BRANCH_MISPREDICTED = 1 << 0,
	BRANCH_PREDICTED = 1 << 1,
	BRANCH_IN_TRANSACTION = 1 << 2,
	BRANCH_ABORTED = 1 << 3,
};

static inline u32 branch_cycles(u64 flags)
{
	return flags >> 4 & 0xffff;
}

/* One of the kernel's PERF_BR_ values. */
static inline u32 branch_type(u64 flags)
{
	return flags >> 20 & 0xf;
}
