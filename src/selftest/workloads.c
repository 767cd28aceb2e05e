#include "selftest/workloads.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#ifdef __clang__
#define REAL_CALL __attribute__((noinline))
#else
#define REAL_CALL __attribute__((noipa))
#endif

/* The kernel cannot probe Thumb code, nor go back to it from a return probe. */
#ifdef __thumb__
#define PROBED __attribute__((target("arm")))
#else
#define PROBED
#endif

/* After a call: keeps it from becoming a jump. */
#define KEEP_FRAME() __asm__ volatile("")

static u64 cpu_time_in(u64 milliseconds)
{
	return clock_read(CLOCK_THREAD_CPUTIME_ID) + milliseconds * NS_PER_MS;
}

REAL_CALL void workload_spin(u64 milliseconds)
{
	for (u64 end = cpu_time_in(milliseconds); cpu_time_in(0) < end;)
		for (unsigned i = 0; i < 1000000; i++)
			__asm__ volatile("" : "+r"(i));
}

static int compare_slowly(const void *a, const void *b)
{
	workload_spin(WORKLOAD_MILLISECONDS);
	return COMPARE(*(const int *)a, *(const int *)b);
}

static REAL_CALL void workload_sort(void)
{
	int pair[] = { 2, 1 };
	qsort(pair, ARRAY_SIZE(pair), sizeof *pair, compare_slowly);
	KEEP_FRAME();
}

static void stay_in_kernel(void)
{
	AUTO_CLOSE int zeros = open("/dev/zero", O_RDONLY | O_CLOEXEC);
	AUTO_FREE char *buffer = allocate(MIB);
	for (u64 end = cpu_time_in(WORKLOAD_MILLISECONDS); cpu_time_in(0) < end;)
		file_read_all(zeros, buffer, MIB);
}

REAL_CALL PROBED void workload_step(int number)
{
	getpgid(WORKLOAD_FIRST_PID + number);
	KEEP_FRAME();
}

PROBED REAL_CALL void workload_calls(void)
{
	for (int i = 0; i < WORKLOAD_CALLS; i++)
		workload_step(i);
}

struct error *workload_run(const char *name)
{
	if (text_equal(name, "spin"))
		workload_sort();
	else if (text_equal(name, "kernel"))
		stay_in_kernel();
	else if (text_equal(name, "calls"))
		workload_calls();
	else
		return error_usage("the workloads are spin, kernel and calls, not '%s'", name);
	return NULL;
}
