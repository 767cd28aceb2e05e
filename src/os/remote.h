/* Reading another process's memory, without stopping it. It needs the right to ptrace it. */
#pragma once

#include "base/types.h"

#define REMOTE_MOST_SPANS 16

/* For one thread at a time. */
struct remote {
	int pid;
	int tid; /* the thread that is read through; 0 for the first */
	/* ESRCH once the process is gone, or why reads are refused. Nothing is read after that. */
	int failure;
};

struct remote_span {
	u64 address;
	u32 size;
};

/* Reads the spans into `data`, one after another, in one system call. False unless all were read.
 */
bool remote_gather(struct remote *remote, const struct remote_span *spans, size_t count,
		   void *data);

static inline bool remote_read(struct remote *remote, u64 address, void *data, u32 size)
{
	return remote_gather(remote, &(struct remote_span){ address, size }, 1, data);
}
