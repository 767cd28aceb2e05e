/*
 * known_events COUNT [MODE]: COUNT times it calls step(), which writes to `watched` and calls
 * getpgid(N) with N from 1,000,000,000 up. Modes:
 *   fork      a child does the same
 *   threads   once a line comes, the thread "one" does it once and "=two," twice
 *   a number  that many steps a second
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Initialised, so that the loader does not write to it. */
volatile int watched = 1;
static long count;
static pthread_barrier_t stage;

__attribute__((noinline)) void step(long number)
{
	watched = (int)number;
	getpgid((pid_t)(1000000000 + number));
	__asm__ volatile("");
}

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void steps(long total, long rate)
{
	double start = rate ? now() : 0;
	for (long i = 0; i < total; i++) {
		if (rate && i % 100 == 0 && now() - start < (double)(i - 100) / (double)rate)
			usleep(1000);
		step(i);
	}
}

static void *thread(void *name)
{
	prctl(PR_SET_NAME, name);
	pthread_barrier_wait(&stage);
	pthread_barrier_wait(&stage);
	steps(strcmp(name, "one") == 0 ? count : 2 * count, 0);
	return NULL;
}

static void in_threads(void)
{
	pthread_t threads[2];
	pthread_barrier_init(&stage, NULL, 3);
	pthread_create(&threads[0], NULL, thread, "one");
	pthread_create(&threads[1], NULL, thread, "=two,");
	pthread_barrier_wait(&stage);
	puts("ready");
	fflush(stdout);
	getchar();
	pthread_barrier_wait(&stage);
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
}

int main(int argc, char **argv)
{
	count = strtol(argv[1], NULL, 10);
	const char *mode = argc > 2 ? argv[2] : "0";
	if (strcmp(mode, "threads") == 0) {
		in_threads();
		return 0;
	}
	if (strcmp(mode, "fork") == 0 && fork() > 0)
		wait(NULL);
	steps(count, strtol(mode, NULL, 10));
	return 0;
}
