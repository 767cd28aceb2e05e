/* A sink that times why virtual CPUs leave their guest, from KVM's tracepoints. */
#pragma once

#include "analysis/grouping.h"
#include "analysis/known_tracepoints.h"

enum exit_view { EXITS_BY_REASON, EXITS_BY_MMIO, EXITS_BY_PORT };

#define EVERY_VCPU UINT64_MAX

struct vm_exits {
	struct sink sink;
	enum exit_view view;
	u64 vcpu;
	struct grouping totals; /* by a string of the profile */

	struct known_tracepoints known;
	VECTOR(struct vcpu_thread) threads; /* by identity */
	struct grouping reasons; /* each one's string, as `marked` */
};

void vm_exits_init(struct vm_exits *exits, enum exit_view view, u64 vcpu);
void vm_exits_deinit(struct vm_exits *exits);
bool vm_exits_were_recorded(struct vm_exits *exits, const struct profile *profile);
