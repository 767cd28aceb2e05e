/* How much memory there is to plan with. */
#pragma once

#include <sys/resource.h>
#include <unistd.h>

#include "base/types.h"

/* The machine's, or what `ulimit -v` allows if that is less. */
static inline u64 machine_memory(void)
{
	struct rlimit limit = { RLIM_INFINITY };
	getrlimit(RLIMIT_AS, &limit);
	return MIN((u64)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), limit.rlim_cur);
}
