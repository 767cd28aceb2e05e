/* CPU work of a known size, for programs whose true profile is known. */
#pragma once

#include <time.h>

/* A real call with a frame of its own. */
#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif

/* Steps between two looks at the clock. A slow emulated machine needs fewer. */
#ifndef WORK_ROUND
#define WORK_ROUND 500000
#endif

/* After a call: keeps it from becoming a jump. */
#define KEEP_FRAME() __asm__ volatile("")

static inline __attribute__((always_inline, artificial)) long cpu_microseconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Uses this much CPU time in the calling function itself, however fast or busy the machine is. */
static inline __attribute__((always_inline, artificial)) void work_ms(long milliseconds)
{
	long end = cpu_microseconds() + milliseconds * 1000;
	do {
		for (unsigned long i = 0, state = 1; i < WORK_ROUND; i++) {
			state = state * 2654435761U + 1;
			__asm__ volatile("" : "+r"(state));
		}
	} while (cpu_microseconds() < end);
}
