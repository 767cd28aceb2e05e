/*
 * probed COUNT [MODE]: calls handle() COUNT times. Modes:
 *   spread  so do a thread, a forked child, and a child that runs this program anew
 *   wait    prints "ready" and waits for a line first
 */
#define _SDT_HAS_SEMAPHORES 1 /* NOLINT: the name is <sys/sdt.h>'s */

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

#define SEMAPHORE __attribute__((used, section(".probes"))) volatile unsigned short

SEMAPHORE shop_order_semaphore, shop_parity_semaphore;

struct request {
	const char *path;
	unsigned low : 3, high : 5;
	struct {
		short depth;
	};
	int sizes[4];
	char tag[8];
	struct request *next;
};

long total;

static inline __attribute__((always_inline)) void tally(long amount)
{
	*(volatile long *)&total += amount;
}

FRAME void consume(long value)
{
	__asm__ volatile("" : : "r"(value) : "memory");
}

FRAME long handle(int number, struct request *request)
{
	long tripled = 3L * number;
	tally(number);
	if (shop_order_semaphore)
		DTRACE_PROBE3(shop, order, -number, total, 7);
	consume(tripled); /* every call */
	if (number % 4) {
		DTRACE_PROBE1(shop, parity, number);
		tally(request->depth);
	} else {
		consume(-tripled); /* one call in four */
		DTRACE_PROBE1(shop, parity, number);
	}
	consume((long)request);
	return tripled + 1;
}

static void *run(void *count)
{
	struct request last = { .path = "/last" };
	struct request request = { "/cart", 5, 17, { -2 }, { 10, 20, 30, 40 }, "red", &last };
	for (int i = 0; i < strtol(count, NULL, 10); i++)
		handle(i, &request);
	return NULL;
}

static int spread(char **argv)
{
	for (int runs_anew = 0; runs_anew < 2; runs_anew++) {
		pid_t child = fork();
		if (child == 0) {
			if (runs_anew)
				execl("/proc/self/exe", argv[0], argv[1], NULL);
			run(argv[1]);
			_exit(0);
		}
		if (child < 0 || waitpid(child, NULL, 0) < 0)
			return 1;
	}
	pthread_t thread;
	return pthread_create(&thread, NULL, run, argv[1]) || pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
	if (argc > 2 && strcmp(argv[2], "wait") == 0) {
		puts("ready");
		fflush(stdout);
		getchar();
	}
	run(argv[1]);
	return argc > 2 && strcmp(argv[2], "spread") == 0 ? spread(argv) : 0;
}
