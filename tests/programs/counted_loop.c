/* counted_loop TURNS: each turn is exactly two instructions. ARM only. */
#include <stdlib.h>

int main(int argc, char **argv)
{
	unsigned long turns = strtoul(argv[1], NULL, 10);
#if defined(__aarch64__) || defined(__arm__)
	__asm__ volatile("1: subs %0, %0, #1; bne 1b" : "+r"(turns) : : "cc");
#endif
	return turns != 0;
}
