/*
 * Usage: crowd STEP N [STEP N]...
 * Comes and goes, or grows, in the ways that could make a recorder grow. `steps` lists them.
 */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

#define PAGE 4096

static void check(int is_well, const char *what)
{
	if (!is_well) {
		perror(what);
		exit(1);
	}
}

static void run_child(const char *program)
{
	pid_t child = fork();
	if (!child && program)
		execl(program, program, NULL);
	if (!child)
		_exit(program != NULL);
	int status = 1;
	check(child > 0 && waitpid(child, &status, 0) == child && !status, "child");
}

static FRAME void processes(long count)
{
	for (long i = 0; i < count; i++)
		run_child(i % 10 ? NULL : "/proc/self/exe");
}

/* Each is a file of its own, which is deleted afterwards. */
static FRAME void programs(long count)
{
	static long number;
	int self = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	for (long i = 0; i < count; i++) {
		char name[64];
		snprintf(name, sizeof name, "./program%d.%ld", getpid(), number++);
		int copy = open(name, O_WRONLY | O_CREAT | O_EXCL, 0700);
		check(copy >= 0 && sendfile(copy, self, &(off_t){ 0 }, 1 << 30) > 0, name);
		close(copy);
		run_child(name);
		unlink(name);
	}
	close(self);
}

static void *end_at_once(void *unused)
{
	return NULL;
}

static FRAME void threads(long count)
{
	for (long i = 0; i < count; i++) {
		pthread_t thread;
		check(!pthread_create(&thread, NULL, end_at_once, NULL), "thread");
		pthread_join(thread, NULL);
	}
}

static void *sleep_for_ever(void *unused)
{
	for (;;)
		pause();
	return NULL;
}

static FRAME void sleepers(long count)
{
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, (size_t)128 * 1024);
	for (long i = 0; i < count; i++)
		check(!pthread_create(&(pthread_t){ 0 }, &small, sleep_for_ever, NULL), "thread");
}

/* Of one page of a file, so that the kernel cannot join them. */
static FRAME void mappings(long count)
{
	int self = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	for (long i = 0; i < count; i++) {
		check(mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, self, 0) != MAP_FAILED,
		      "mmap");
		/* The recorder's ring for mappings holds a few thousand. */
		if (i % 200 == 0)
			work_ms(1);
	}
	close(self);
}

static FRAME void work(long milliseconds)
{
	work_ms(milliseconds);
}

static FRAME void touch(volatile char *page)
{
	*page = 1;
}

/* In bursts of `count`, until there is input. Prints how many there were. */
static FRAME void faults(long count)
{
	char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	long total = 0;
	do {
		for (long i = 0; i < count; i++, total++) {
			touch(page);
			madvise(page, PAGE, MADV_DONTNEED);
		}
	} while (poll(&(struct pollfd){ STDIN_FILENO, POLLIN }, 1, 1) == 0);
	printf("%ld\n", total);
}

/* Prints the number, and waits for a line. */
static FRAME void say(long number)
{
	printf("%ld\n", number);
	fflush(stdout);
	for (int got = 0; got != '\n' && got != EOF;)
		got = getchar();
}

static const struct {
	const char *name;
	void (*run)(long number);
} steps[] = {
	{ "processes", processes }, { "programs", programs }, { "threads", threads },
	{ "sleepers", sleepers },   { "mappings", mappings }, { "work", work },
	{ "faults", faults },	    { "say", say },
};

int main(int argc, char **argv)
{
	for (int i = 1; i + 1 < argc; i += 2)
		for (size_t step = 0; step < sizeof steps / sizeof *steps; step++)
			if (!strcmp(argv[i], steps[step].name))
				steps[step].run(strtol(argv[i + 1], NULL, 10));
	return 0;
}
