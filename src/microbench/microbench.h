/* Small benchmarks of the kernel and the C library. Each does the same work as perf's. */
#pragma once

#include "microbench/report.h"

/* A number left 0 means the benchmark's default. */
struct bench_options {
	u64 repeat, loops, threads;
	u64 runtime; /* nanoseconds */
	bool silent, verbose;

	/* sched */
	u64 groups;
	bool use_threads, use_pipes;

	/* mem */
	const char *size, *function;
	bool count_cycles;

	/* futex */
	u64 futexes, at_once, wakers;
	bool shared, lock_memory, broadcast, priority_inheritance, futex_each;

	/* epoll */
	u64 descriptors, nesting;
	bool no_affinity, randomize, queue_each, nonblocking, oneshot, edge_triggered;
};

typedef struct error *benchmark(const struct bench_options *options, struct bench_report *report);

benchmark bench_sched_messaging, bench_sched_pipe, bench_syscall_basic;
benchmark bench_mem_memcpy, bench_mem_memset;
benchmark bench_futex_hash, bench_futex_wake, bench_futex_wake_parallel, bench_futex_requeue,
	bench_futex_lock_pi;
benchmark bench_epoll_wait, bench_epoll_ctl;

static inline u64 or_default(u64 given, u64 fallback)
{
	return given ? given : fallback;
}
