/*
 * Holds a mutex for 100 ms after another thread has begun to wait for it. With an argument, several
 * threads fight over the kernel's lock on their address space instead.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "work.h"

#define MAPPERS 4

static pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int waiter;

FRAME static void update_ledger(void)
{
	pthread_mutex_lock(&ledger_lock);
	pthread_mutex_unlock(&ledger_lock);
	usleep(50000);
	KEEP_FRAME();
}

static void *wait_for_ledger(void *unused)
{
	pthread_setname_np(pthread_self(), "waiter");
	waiter = gettid();
	update_ledger();
	return NULL;
}

static int is_in_futex(int tid)
{
	char text[64] = "", expected[64];
	snprintf(expected, sizeof expected, "/proc/self/task/%d/syscall", tid);
	FILE *file = fopen(expected, "r");
	if (file) {
		fgets(text, sizeof text, file);
		fclose(file);
	}
	snprintf(expected, sizeof expected, "%d %p", SYS_futex, (void *)&ledger_lock);
	return strncmp(text, expected, strlen(expected)) == 0;
}

static void *map_pages(void *unused)
{
	const size_t size = 1 << 20;
	for (long end = cpu_microseconds() + 60000; cpu_microseconds() < end;)
		munmap(mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0),
		       size);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[MAPPERS];
	int count = argc > 1 ? MAPPERS : 1;
	pthread_mutex_lock(&ledger_lock);
	for (int i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, argc > 1 ? map_pages : wait_for_ledger, NULL);
	while (argc == 1 && !is_in_futex(waiter))
		usleep(1000);
	usleep(100000);
	pthread_mutex_unlock(&ledger_lock);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
