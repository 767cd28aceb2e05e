/* Stacks of awkward shapes. The argument names one; each ends in `leaf` unless it says otherwise.
 */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

#define WORK_MS 120

static FRAME void leaf(void)
{
	work_ms(WORK_MS);
}

static FRAME void plain(void)
{
	leaf();
	KEEP_FRAME();
}

static FRAME void descend(int levels, size_t bytes)
{
	volatile char *locals = alloca(bytes);
	locals[0] = locals[bytes - 1] = 1;
	if (levels)
		descend(levels - 1, bytes);
	else
		leaf();
	KEEP_FRAME();
}

static FRAME void deep(void)
{
	descend(800, 1);
	KEEP_FRAME();
}

static FRAME void too_deep(void)
{
	descend(100, 1024);
	KEEP_FRAME();
}

/* gcc describes a frame that is both realigned and of varying size with expressions. */
static FRAME void realigned_inner(size_t bytes)
{
	_Alignas(128) volatile char fixed[128];
	volatile char *varying = alloca(bytes);
	fixed[0] = varying[0] = 1;
	leaf();
	varying[0] = fixed[0];
}

static FRAME void realigned(void)
{
	realigned_inner(100);
	KEEP_FRAME();
}

static FRAME void handler(int number)
{
	leaf();
	KEEP_FRAME();
}

static FRAME void signalled(void)
{
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	KEEP_FRAME();
}

static FRAME int compare(const void *a, const void *b)
{
	static int calls;
	if (!calls++)
		leaf();
	return *(const int *)a - *(const int *)b;
}

static FRAME void called_back(void)
{
	int numbers[] = { 3, 1, 2 };
	qsort(numbers, 3, sizeof *numbers, compare);
	KEEP_FRAME();
}

static FRAME void *in_thread(void *argument)
{
	leaf();
	KEEP_FRAME();
	return argument;
}

static FRAME void threaded(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, in_thread, NULL);
	pthread_join(thread, NULL);
}

static FRAME void forked(void)
{
	if (fork() == 0) {
		leaf();
		_exit(0);
	}
	wait(NULL);
}

static FRAME __attribute__((noreturn)) void last_words(void)
{
	leaf();
	_exit(0);
}

/* The call is its last instruction, so the return address is in the next function. */
static FRAME void never_returns(void)
{
	last_words();
}

#define FOR_A_WHILE(statement)                                                           \
	for (long end = cpu_microseconds() + WORK_MS * 1000L; cpu_microseconds() < end;) \
		for (int i = 0; i < 20000; i++)                                          \
	statement

static FRAME void in_kernel(void)
{
	FOR_A_WHILE(syscall(SYS_getppid));
}

static FRAME void in_vdso(void)
{
	struct timespec now;
	FOR_A_WHILE(clock_gettime(CLOCK_MONOTONIC, &now));
}

static FRAME void through_plt(void)
{
	static volatile long sum;
	FOR_A_WHILE(sum +=
		    (long)pthread_self() + labs(sum & 1) + (long)strlen(getenv("") ? "" : "a"));
}

#ifdef __x86_64__
/* Keeps its frame's address in rbx, which the function that it calls then uses for itself. */
void odd_register_inner(void (*callee)(void));
__asm__(".text\n.type odd_register_inner,@function\nodd_register_inner:\n.cfi_startproc\n"
	"push %rbx\n.cfi_adjust_cfa_offset 8\n.cfi_offset rbx,-16\n"
	"mov %rsp,%rbx\n.cfi_def_cfa_register rbx\n"
	"and $-256,%rsp\ncall *%rdi\n"
	"mov %rbx,%rsp\n.cfi_def_cfa_register rsp\n"
	"pop %rbx\n.cfi_adjust_cfa_offset -8\nret\n.cfi_endproc\n"
	".size odd_register_inner,.-odd_register_inner\n");

static FRAME void odd_register(void)
{
	odd_register_inner(leaf);
	KEEP_FRAME();
}
#endif

#define SHAPE(name)         \
	{                   \
#name, name \
	}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} shapes[] = {
		SHAPE(plain),	      SHAPE(deep),	  SHAPE(too_deep), SHAPE(realigned),
		SHAPE(signalled),     SHAPE(called_back), SHAPE(threaded), SHAPE(forked),
		SHAPE(never_returns), SHAPE(in_kernel),	  SHAPE(in_vdso),  SHAPE(through_plt),
#ifdef __x86_64__
		SHAPE(odd_register),
#endif
	};
	for (int word = 1; word < argc; word++)
		for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
			if (strcmp(argv[word], shapes[i].name) == 0)
				shapes[i].run();
	return 0;
}
