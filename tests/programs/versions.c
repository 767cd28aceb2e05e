/* A program in several versions, chosen with -D. */
#include "work.h"

#ifndef ENCODE_MS
#define ENCODE_MS 10
#endif
#ifndef EXTRA
#define EXTRA old_helper
#endif

static FRAME void parse(void)
{
	work_ms(25);
}

static FRAME void encode(void)
{
	work_ms(ENCODE_MS);
}

static FRAME void EXTRA(void)
{
	work_ms(5);
}

int main(void)
{
	for (int i = 0; i < 10; i++) {
		parse();
		encode();
		EXTRA();
	}
}
