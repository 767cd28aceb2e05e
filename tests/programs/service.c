/*
 * Runs until it is killed. Two named threads work in turns of a few milliseconds; a line on
 * standard input starts a third. It prints the ids of the first two once they run.
 */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "work.h"

static pthread_barrier_t started;
static int tids[2];

#define DEFINE_WORKER(name)                                \
	static FRAME void *name(void *tid)                 \
	{                                                  \
		pthread_setname_np(pthread_self(), #name); \
		if (tid) {                                 \
			*(int *)tid = gettid();            \
			pthread_barrier_wait(&started);    \
		}                                          \
		for (;;) {                                 \
			work_ms(3);                        \
			usleep(6000);                      \
		}                                          \
	}

DEFINE_WORKER(first)
DEFINE_WORKER(second)
DEFINE_WORKER(latecomer)

int main(void)
{
	pthread_t thread;
	pthread_barrier_init(&started, NULL, 3);
	pthread_create(&thread, NULL, first, &tids[0]);
	pthread_create(&thread, NULL, second, &tids[1]);
	pthread_barrier_wait(&started);
	printf("%d %d\n", tids[0], tids[1]);
	fflush(stdout);
	if (getchar() != EOF)
		pthread_create(&thread, NULL, latecomer, NULL);
	pthread_exit(NULL);
}
