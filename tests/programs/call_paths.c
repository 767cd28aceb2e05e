/* Shared callees, recursion, an inlined function and a child process. */
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

static inline __attribute__((always_inline)) void inlined_work(long milliseconds)
{
	work_ms(milliseconds);
}

static FRAME void leaf(long milliseconds)
{
	inlined_work(milliseconds);
}

static FRAME void middle(void)
{
	leaf(41);
	work_ms(17);
}

static FRAME void outer(void)
{
	middle();
	leaf(29);
	KEEP_FRAME();
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static FRAME void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		leaf(23);
	work_ms(5 + 4 * depth);
}

int main(void)
{
	if (fork() == 0)
		_exit(0);
	wait(NULL);
	outer();
	middle();
	recurse(2);
	KEEP_FRAME();
}
