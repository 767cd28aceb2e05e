/* One frame is larger than any copy of the stack. */
#include <string.h>

#include "work.h"

static FRAME void bottom(void)
{
	work_ms(150);
}

static FRAME void holder(void)
{
	char locals[100000];
	memset(locals, 1, sizeof locals);
	__asm__ volatile("" : : "r"(locals) : "memory");
	bottom();
	KEEP_FRAME();
}

int main(void)
{
	holder();
	KEEP_FRAME();
}
