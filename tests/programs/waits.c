/*
 * Threads that wait in known ways. Where the length of a wait depends on the machine, it is
 * measured and printed as "NAME MICROSECONDS".
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "work.h"

static int there[2], back[2], is_over;
static long rounds, round_microseconds;

static long now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

#define TIMED(total, call)              \
	do {                            \
		long began = now();     \
		call;                   \
		total += now() - began; \
	} while (0)

/* What the kernel says of this thread's time on run queues. */
static long run_delay(void)
{
	char line[128] = "";
	int fd = open("/proc/thread-self/schedstat", O_RDONLY);
	if (fd < 0 || read(fd, line, sizeof line - 1) <= 0)
		exit(1);
	close(fd);
	return strtol(strchr(line, ' '), NULL, 10) / 1000;
}

static void stay_on_this_cpu(void)
{
	cpu_set_t cpus;
	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	sched_setaffinity(0, sizeof cpus, &cpus);
}

static pthread_t start(void *(*run)(void *), const char *name)
{
	pthread_t thread;
	pthread_create(&thread, NULL, run, (void *)name);
	return thread;
}

FRAME void working(long milliseconds)
{
	work_ms(milliseconds);
}

FRAME void long_sleep(void)
{
	usleep(100000);
	KEEP_FRAME();
}

FRAME void short_sleep(void)
{
	usleep(2000);
	KEEP_FRAME();
}

FRAME void receive(int fd)
{
	char byte;
	if (read(fd, &byte, 1) != 1)
		exit(1);
}

static void send_byte(int fd)
{
	if (write(fd, "", 1) != 1)
		exit(1);
}

static void phases(void)
{
	long work = 0;
	long long_sleeps = 0;
	long short_sleeps = 0;
	for (int i = 0; i < 3; i++) {
		TIMED(work, working(60));
		TIMED(long_sleeps, long_sleep());
		for (int j = 0; j < 50; j++)
			TIMED(short_sleeps, short_sleep());
	}
	printf("working %ld\nlong_sleep %ld\nshort_sleep %ld\n", work, long_sleeps, short_sleeps);
}

FRAME void *compete(void *name)
{
	prctl(PR_SET_NAME, name);
	working(150);
	printf("%s %ld\n", (char *)name, run_delay());
	return NULL;
}

FRAME void *hog(void *name)
{
	prctl(PR_SET_NAME, name);
	for (;;)
		working(1000);
}

/* A batch thread does not preempt when it wakes, so it waits for the hog's turn to end. */
static void wake_behind_hog(void)
{
	stay_on_this_cpu();
	start(hog, "hog");
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
	long_sleep();
	long before = run_delay();
	for (int i = 0; i < 150; i++)
		short_sleep();
	printf("delay %ld\n", run_delay() - before);
	long_sleep();
}

FRAME void busy_for(long microseconds)
{
	for (long end = now() + microseconds; now() < end;)
		continue;
}

FRAME void *pong(void *name)
{
	prctl(PR_SET_NAME, name);
	for (long i = 0; i < rounds; i++) {
		receive(there[0]);
		busy_for(round_microseconds);
		send_byte(back[1]);
	}
	return NULL;
}

FRAME void ping(long count)
{
	for (long i = 0; i < count; i++) {
		busy_for(round_microseconds);
		send_byte(there[1]);
		receive(back[0]);
	}
}

static void ping_pong(long sleeps)
{
	long pings = 0;
	long long_sleeps = 0;
	stay_on_this_cpu();
	pthread_t other = start(pong, "pong");
	for (long i = 0; i < sleeps; i++) {
		TIMED(pings, ping(rounds / (sleeps + 1)));
		TIMED(long_sleeps, long_sleep());
	}
	TIMED(pings, ping(rounds - rounds / (sleeps + 1) * sleeps));
	pthread_join(other, NULL);
	printf("ping %ld\nlong_sleep %ld\n", pings, long_sleeps);
}

FRAME void *dawdle(void *name)
{
	long long_sleeps = 0;
	long work = 0;
	prctl(PR_SET_NAME, name);
	while (!__atomic_load_n(&is_over, __ATOMIC_RELAXED)) {
		TIMED(long_sleeps, long_sleep());
		TIMED(work, working(5));
	}
	printf("slow_sleep %ld\nslow_work %ld\n", long_sleeps, work);
	return NULL;
}

static void ping_pong_beside_slow_thread(long sleeps)
{
	pthread_t slow = start(dawdle, "slow");
	ping_pong(sleeps);
	__atomic_store_n(&is_over, 1, __ATOMIC_RELAXED);
	pthread_join(slow, NULL);
}

FRAME void *never_wakes(void *name)
{
	prctl(PR_SET_NAME, name);
	receive(there[0]);
	return NULL;
}

static void make_calls(void)
{
	char buffer[1000];
	int zero = open("/dev/zero", O_RDONLY);
	int null = open("/dev/null", O_WRONLY);
	for (int i = 0; i < 7; i++) {
		if (write(null, buffer, read(zero, buffer, sizeof buffer)) < 0 ||
		    write(zero, "", 1) >= 0)
			exit(1);
		short_sleep();
	}
}

int main(int argc, char **argv)
{
	if (argc < 2 || pipe(there) || pipe(back))
		return 2;
	if (!strcmp(argv[1], "phases")) {
		phases();
	} else if (!strcmp(argv[1], "compete")) {
		stay_on_this_cpu();
		pthread_t first = start(compete, argc > 2 ? argv[2] : "left");
		pthread_join(start(compete, "right"), NULL);
		pthread_join(first, NULL);
	} else if (!strcmp(argv[1], "woken")) {
		wake_behind_hog();
	} else if (!strcmp(argv[1], "ping-pong") && argc == 5) {
		rounds = strtol(argv[2], NULL, 10);
		round_microseconds = strtol(argv[3], NULL, 10);
		ping_pong(strtol(argv[4], NULL, 10));
	} else if (!strcmp(argv[1], "mixed")) {
		rounds = 100000;
		ping_pong_beside_slow_thread(1);
	} else if (!strcmp(argv[1], "stuck")) {
		pthread_join(start(never_wakes, "stuck"), NULL);
	} else if (!strcmp(argv[1], "io")) {
		make_calls();
	} else {
		return 2;
	}
	return 0;
}
