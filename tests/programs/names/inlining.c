/* Two levels of inlining, and a wrapper that gets no frame. Tests find lines by their comments. */
#include "work.h"

volatile int sink;
void imported(void);

static inline __attribute__((always_inline, artificial)) void wrapper(void)
{
	sink = 3;
}

static inline __attribute__((always_inline)) void inner(int value)
{
	sink = value; /* in inner */
	wrapper(); /* calls wrapper */
#ifdef ROUNDS
	for (long round = 0; round < ROUNDS; round++)
		sink = value;
#endif
}

static inline __attribute__((always_inline)) void middle(int value)
{
	inner(value + 1); /* calls inner */
	if (__builtin_expect(sink == 77, 0))
		inner(value * 5);
}

static FRAME void hidden(void)
{
	sink = 9; /* in hidden */
}

FRAME void outer(int value)
{
	middle(value); /* calls middle */
	hidden();
#ifdef IMPORTS
	imported();
#endif
	KEEP_FRAME();
}

int main(int argc, char **argv)
{
	outer(argc);
	return 0;
}
