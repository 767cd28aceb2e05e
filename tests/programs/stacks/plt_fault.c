/* Takes a page fault inside the PLT, where some processors never take a timer's interrupt. */
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "work.h"

#define PAGE 4096

static FRAME __attribute__((aligned(PAGE))) void through_plt(void)
{
	uintptr_t stub;
	__asm__("lea getppid@PLT(%%rip), %0" : "=r"(stub));
	madvise((void *)(stub & -PAGE), PAGE, MADV_DONTNEED);
	getppid();
	KEEP_FRAME();
}

int main(void)
{
	through_plt();
	return 0;
}
