/* What /proc says of one thread, which is not stopped for it. */
#pragma once

#include "base/hash.h"
#include "event/block.h"
#include "event/record.h"

/* A zeroed one is ready. */
struct peeker {
	struct block *block; /* of the last sample */
	u8 *scratch;
	struct u64_map addresses; /* by the hash of a line of /proc/TID/stack */
	bool was_denied;
};

/*
 * Optional, and once for the process. Without a cache this can take seconds, in which nobody would
 * empty the rings if it were left to the first peek.
 */
void peek_load_kernel_symbols(void);
void peeker_deinit(struct peeker *peeker);
/*
 * Makes `record`, which names the thread, a sample of where it is blocked. False if it is not, or
 * may not be read. The thread may run meanwhile: the caller must rule that out.
 */
bool peek_stack(struct peeker *peeker, bool with_kernel, struct record *record);
/* Alive, and neither running nor waiting for a CPU. */
bool peek_is_blocked(int pid, int tid);
/* The nanoseconds that it has waited for a CPU since it began, and how often it got one. */
bool peek_run_delay(int pid, int tid, u64 *delay, u64 *turns);
