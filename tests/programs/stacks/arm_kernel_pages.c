/* Stacks through what only a 32-bit ARM kernel provides: both kinds of signal frame, with the C
 * library's trampolines and the kernel's own, and the helpers in the vectors page. Then generated
 * code with each layout of frame record. */
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "work.h"

#define WORK_MS 60
#define COMPARE_AND_SWAP 0xffff0fc0

static FRAME void leaf(void)
{
	work_ms(WORK_MS);
}

static FRAME void handler(int number)
{
	leaf();
	KEEP_FRAME();
}

/* Without a restorer the kernel returns through its signal page. */
#define SIGNALLED(name, flags, has_restorer)                                              \
	static FRAME void name(void)                                                      \
	{                                                                                 \
		const uintptr_t bare[5] = { (uintptr_t)handler, flags };                  \
		struct sigaction action = { .sa_handler = handler, .sa_flags = (flags) }; \
		if (has_restorer)                                                         \
			sigaction(SIGUSR1, &action, NULL);                                \
		else                                                                      \
			syscall(SYS_rt_sigaction, SIGUSR1, bare, NULL, 8);                \
		raise(SIGUSR1);                                                           \
		KEEP_FRAME();                                                             \
	}

SIGNALLED(plain_by_library, 0, 1)
SIGNALLED(rt_by_library, SA_SIGINFO, 1)
SIGNALLED(plain_by_kernel, 0, 0)
SIGNALLED(rt_by_kernel, SA_SIGINFO, 0)

static FRAME void in_helper(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	int (*const swap)(int, int, int *) = (int (*)(int, int, int *))COMPARE_AND_SWAP;
	int word = 0;
	for (long end = cpu_microseconds() + WORK_MS * 1000L; cpu_microseconds() < end;)
		for (int i = 0; i < 10000; i++)
			swap(0, 0, &word);
}

#define GENERATED(name, ...)                                                      \
	static FRAME void name(void)                                              \
	{                                                                         \
		static const uint32_t words[] = { __VA_ARGS__ };                  \
		char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, \
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);            \
		memcpy(code, words, sizeof words);                                \
		__builtin___clear_cache(code, code + sizeof words);               \
		((void (*)(void (*)(void)))code)(leaf);                           \
		KEEP_FRAME();                                                     \
	}

/* push {fp, lr}; add fp, sp, #4; blx r0; pop {fp, pc} */
GENERATED(gcc_record, 0xe92d4800, 0xe28db004, 0xe12fff30, 0xe8bd8800)
/* The same with mov fp, sp */
GENERATED(clang_record, 0xe92d4800, 0xe1a0b00d, 0xe12fff30, 0xe8bd8800)
/* mov ip, sp; push {fp, ip, lr, pc}; sub fp, ip, #4; blx r0; ldm sp, {fp, sp, pc} */
GENERATED(apcs_record, 0xe1a0c00d, 0xe92dd800, 0xe24cb004, 0xe12fff30, 0xe89da800)

int main(void)
{
	plain_by_library();
	rt_by_library();
	plain_by_kernel();
	rt_by_kernel();
	in_helper();
	gcc_record();
	clang_record();
	apcs_record();
	return 0;
}
