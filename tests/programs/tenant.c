/* Works for argv[1] milliseconds, or for ever, in a function that -DNAME names. */
#include <stdlib.h>

#include "work.h"

#ifndef NAME
#define NAME tenant_work
#endif

FRAME static void NAME(long milliseconds)
{
	work_ms(milliseconds);
}

int main(int argc, char **argv)
{
	do
		NAME(argc > 1 ? strtol(argv[1], NULL, 10) : 100);
	while (argc == 1);
	return 0;
}
