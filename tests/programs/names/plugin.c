/* A library whose one function is called NAME. */
#include "work.h"

FRAME void NAME(void)
{
	work_ms(100);
}
