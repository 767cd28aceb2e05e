/*
 * jit FORMAT SCENE [NAME]: generates x86-64 code, announces it as a "map", as a "dump" or not at
 * all ("none"), and runs it.
 *
 *   reuse    first_version and then second_version, at one address
 *   calls    tiny generated functions and native ones that call each other, for ever
 *   fork     a child runs what its parent announced
 *   late     code that is announced only after it has run
 *   churn    code_0, code_1... in turn in 4,096 places, as many as NAME says; then survivor
 *   forever  one function called NAME
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

typedef void generated(long count, void *first, void *second);

/* push rbp; mov rbp, rsp; 1: dec rdi; jnz 1b; pop rbp; ret */
static const char countdown[] = "\x55\x48\x89\xe5\x48\xff\xcf\x75\xfb\x5d\xc3";
/* push rbp; mov rbp, rsp; call *rsi; leave; ret */
static const char outer[] = "\x55\x48\x89\xe5\xff\xd6\xc9\xc3";
/* pause; push rbp; pause; mov rbp, rsp; sub rsp, 16; call *rdx; leave; pause; ret */
static const char inner[] =
	"\xf3\x90\x55\xf3\x90\x48\x89\xe5\x48\x83\xec\x10\xff\xd2\xc9\xf3\x90\xc3";
#define CODE(text) text, sizeof(text) - 1

static const char *format;
static FILE *announcements;

static void put32(uint32_t value)
{
	fwrite(&value, sizeof value, 1, announcements);
}

static void put64(uint64_t value)
{
	fwrite(&value, sizeof value, 1, announcements);
}

static void put_time(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	put64(now.tv_sec * UINT64_C(1000000000) + now.tv_nsec);
}

static void open_log(void)
{
	char path[64];
	snprintf(path, sizeof path, *format == 'm' ? "/tmp/perf-%d.map" : "jit-%d.dump", getpid());
	announcements = fopen(*format == 'n' ? "/dev/null" : path, "w+");
	if (*format != 'd')
		return;
	const uint32_t header[] = { 0x4a695444, 1, 40, 62, 0, getpid() };
	fwrite(header, sizeof header, 1, announcements);
	put_time();
	put64(0);
	fflush(announcements);
	if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(announcements), 0) ==
	    MAP_FAILED)
		abort();
}

/* The first four bytes are of `line`, and the rest of the next. */
static void dump(uintptr_t address, const char *code, size_t size, const char *name, int line)
{
	static const char file[] = "made-up.src";
	put32(2);
	put32(32 + 2 * (16 + sizeof file));
	put_time();
	put64(address);
	put64(2);
	for (int i = 0; i < 2; i++) {
		put64(address + (i ? 4 : 0));
		put64(line + i);
		fwrite(file, sizeof file, 1, announcements);
	}
	put32(0);
	put32(56 + strlen(name) + 1 + size);
	put_time();
	put32(getpid());
	put32(getpid());
	put64(address);
	put64(address);
	put64(size);
	put64(line);
	fwrite(name, strlen(name) + 1, 1, announcements);
	fwrite(code, size, 1, announcements);
}

static void *generate(char *place, const char *code, size_t size, const char *name)
{
	static int line;
	memcpy(place, code, size);
	if (*format == 'd')
		dump((uintptr_t)place, code, size, name, line += 10);
	else
		fprintf(announcements, "%lx %zx %s\n", (unsigned long)place, size, name);
	fflush(announcements);
	return place;
}

FRAME static void spin(void *code, long milliseconds)
{
	for (long end = cpu_microseconds() + 1000 * milliseconds; cpu_microseconds() < end;)
		((generated *)code)(1000000, NULL, NULL);
}

FRAME static void native_leaf(void)
{
	__asm__ volatile("pause");
}

FRAME static void drive(void *first, void *second)
{
	for (;;)
		((generated *)first)(0, second, native_leaf);
}

#define PLACES 4096
#define PLACE_SIZE 16

FRAME static void churn(char *page, long count)
{
	void *survivor = generate(page + (long)PLACES * PLACE_SIZE, CODE(countdown), "survivor");
	for (long i = 0; i < count; i++) {
		char name[32];
		snprintf(name, sizeof name, "code_%ld", i);
		generate(page + i % PLACES * PLACE_SIZE, CODE(countdown), name);
		/* A map has no times, so only code that has been there a while has a sure name. */
		void *code = page + (i < PLACES / 2 ? 0 : i - PLACES / 2) % PLACES * PLACE_SIZE;
		for (long end = cpu_microseconds() + 25; cpu_microseconds() < end;)
			((generated *)code)(20000, NULL, NULL);
	}
	spin(survivor, 200);
}

int main(int argc, char **argv)
{
	format = argv[1];
	open_log();
	printf("%d\n", getpid());
	fflush(stdout);
	/* The same address in every process, so that a map of another would fit. */
	char *page = mmap((void *)0x10000000, 1 << 17, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (strcmp(argv[2], "reuse") == 0) {
		spin(generate(page, CODE(countdown), "first_version"), 300);
		spin(generate(page, CODE(countdown), "second_version"), 300);
	} else if (strcmp(argv[2], "calls") == 0) {
		drive(generate(page, CODE(outer), "outer"),
		      generate(page + 64, CODE(inner), "inner"));
	} else if (strcmp(argv[2], "late") == 0) {
		spin(memcpy(page, CODE(countdown)), 800);
		generate(page, CODE(countdown), "belated");
	} else if (strcmp(argv[2], "fork") == 0) {
		generate(page, CODE(countdown), "inherited");
		if (fork() == 0)
			spin(page, 300);
		wait(NULL);
	} else if (strcmp(argv[2], "churn") == 0) {
		churn(page, atol(argv[3]));
	} else {
		spin(generate(page, CODE(countdown), argv[3]), 600000);
	}
	return 0;
}
