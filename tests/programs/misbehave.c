/* Does what the sanitizers must report, and exits as if nothing had happened. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
	volatile int number = INT_MAX;
	static void *volatile memory;
	if (strcmp(argv[1], "overflow") == 0)
		number += argc;
	for (int i = 0; i < 100 && strcmp(argv[1], "leak") == 0; i++)
		memory = malloc(100);
	return memory == &argc;
}
