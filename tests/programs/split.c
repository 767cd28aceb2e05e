/* Time divides 60/30/10. The argument is the whole, in milliseconds. */
#include <stdlib.h>

#include "work.h"

static FRAME void sixty(void)
{
	work_ms(60);
}

static FRAME void thirty(void)
{
	work_ms(30);
}

static FRAME void ten(void)
{
	work_ms(10);
}

int main(int argc, char **argv)
{
	for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 300; left > 0; left -= 100) {
		sixty();
		thirty();
		ten();
	}
}
