/* What /proc says of one thread, which is not stopped for it. */
#pragma once

#include "base/hash.h"
#include "event/block.h"
#include "event/record.h"
#include "object/kallsyms.h"

/* A zeroed one is ready. */
struct peeker {
	struct block *block; /* of the last sample */
	u8 *scratch;
	struct kallsyms kernel;
	/* Chains of its symbols by size, which /proc gives too: each is 1 + an index, or 0. */
	u32 *first_of_size, *next_of_size;
	struct u64_map addresses; /* by the hash of a line of /proc/TID/stack */
	bool was_denied;
};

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
