/* Nearly all of its time is in one loop, part of which is inlined. The argument is milliseconds. */
#include <stdlib.h>

#include "work.h"

static inline __attribute__((always_inline)) unsigned long scramble(unsigned long state)
{
	return (state ^ state >> 13) * 2654435761U; /* hot and inlined */
}

static FRAME unsigned long prepare(unsigned long seed)
{
	return seed | 1;
}

static FRAME unsigned long churn(unsigned long state, unsigned long rounds)
{
	state = prepare(state);
	for (unsigned long i = 0; i < rounds; i++) /* hot */
		state = scramble(state) / (i | 3) + i; /* hot */
	return state;
}

static FRAME unsigned long drive(unsigned long state)
{
	return churn(state, 2000000) + 1;
}

int main(int argc, char **argv)
{
	long end = (argc > 1 ? strtol(argv[1], NULL, 10) : 300) * 1000;
	unsigned long state = argc;
	while (cpu_microseconds() < end)
		state = drive(state);
	return state == 0;
}
