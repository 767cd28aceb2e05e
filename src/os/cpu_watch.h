/* Notices CPUs that come online. The kernel drops a whole CPU's events for good when it goes. */
#pragma once

#include "base/vector.h"

struct cpu_watch {
	u64_vector marks; /* by CPU: changes whenever it comes online; 0 if it never was */
	u64 next_look;
};

void cpu_watch_init(struct cpu_watch *watch);
void cpu_watch_deinit(struct cpu_watch *watch);
/* Appends those that have come online since the last look, however short their absence. */
void cpu_watch_look(struct cpu_watch *watch, u64 now, int_vector *cpus);
