/* Touches 300 pages of a variable and 200 of a mapping, makes 50 eventfds, and closes 20. */
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "work.h"

#define PAGE 4096L

static _Alignas(PAGE) char big_table[301 * PAGE];

FRAME static void touch(volatile char *memory, long pages)
{
	for (long i = 0; i < pages; i++)
		memory[i * PAGE] = 1;
}

FRAME static void make_counters(void)
{
	for (int i = 0; i < 50; i++) {
		int fd = eventfd(0, 0);
		if (i < 20)
			close(fd);
	}
}

int main(void)
{
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	touch(big_table + PAGE, 300);
	touch(mmap(NULL, 200 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
	      200);
	make_counters();
	return 0;
}
