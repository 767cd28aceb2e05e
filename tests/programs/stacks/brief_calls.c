/* Functions so short that most samples fall in a prologue, an epilogue or a leaf with no frame. */
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>

#include "work.h"

static volatile int sink;
static volatile sig_atomic_t is_handled;

static FRAME int frameless(int number)
{
	sink = number;
	return number + 1;
}

static FRAME int small_frame(int number)
{
	return frameless(number) * number;
}

static FRAME int large_frame(int number)
{
	volatile int locals[700];
	locals[number & 511] = number;
	return small_frame(number) + locals[number & 511];
}

static FRAME int varying_frame(int number)
{
	volatile char *locals = alloca(1 + (number & 63));
	locals[0] = 1;
	return frameless(number) + locals[0];
}

/* Builds its frame on only one of its paths. */
static FRAME int late_frame(int number)
{
	return number & 1 ? sink : frameless(number) * sink;
}

static FRAME void repeat(int times)
{
	for (int i = 0; i < times; i++)
		sink = large_frame(i) + varying_frame(i) + late_frame(i);
}

static FRAME void handler(int number)
{
	repeat(20000);
	is_handled = number;
}

static FRAME void interrupted(void)
{
	while (!is_handled)
		continue;
}

static FRAME void await_signal(void)
{
	is_handled = 0;
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 20000 }, NULL);
	interrupted();
	KEEP_FRAME();
}

int main(int argc, char **argv)
{
	signal(SIGALRM, handler);
	await_signal();
	for (long end = cpu_microseconds() + 1000L * atoi(argv[1]); cpu_microseconds() < end;)
		repeat(10000);
	return 0;
}
