/* For ever: processes that each live for a moment, under a new name, on stacks never seen before.
 */
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

#define DEPTH 200

static FRAME void bottom(void)
{
	for (unsigned long i = 0; i < 100000; i++)
		__asm__ volatile("");
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static FRAME void descend(unsigned long long path, int depth)
{
	path = path * 6364136223846793005ULL + 1442695040888963407ULL;
	if (!depth) {
		bottom();
	} else if (path >> 63) {
		descend(path, depth - 1);
		__asm__ volatile("nop");
	} else {
		descend(~path, depth - 1);
	}
	KEEP_FRAME();
}

int main(void)
{
	for (unsigned long long turn = 0;; turn++) {
		if (fork() == 0) {
			char name[16];
			snprintf(name, sizeof name, "turn%llu", turn % 1000000000);
			prctl(PR_SET_NAME, name);
			for (int i = 0; i < 40; i++)
				descend(turn * 40 + i, DEPTH);
			_exit(0);
		}
		wait(NULL);
	}
}
