/* Needs no library, so that it can be built for any processor. It is never run. */
__attribute__((noinline)) int callee(volatile int *cell)
{
	return *cell;
}

int looping(volatile int *cell)
{
	int sum = 0;
	while (*cell)
		sum += callee(cell) ^ 0x12345678; /* the call */
	return sum;
}
