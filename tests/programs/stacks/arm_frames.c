/* A short run through the kinds of frame that ARM compilers make, to be stepped through. */
#include <alloca.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#ifdef MIXED
#define OTHER_SET __attribute__((noinline, target("arm")))
#else
#define OTHER_SET APART
#endif

struct large {
	int words[6];
};

volatile int sink, one = 1;
volatile double real = 1.5;

APART int leaf(int x)
{
	return x * sink + 1;
}

OTHER_SET int busy_leaf(volatile int *p)
{
	int a = p[0], b = p[0], c = p[0], d = p[0], e = p[0], f = p[0], g = p[0];
	for (int i = 0; i < one + 1; i++) {
		a += b * c;
		b += c * d;
		c += d * e;
		d += e * f;
		e += f * g;
		f += g * a;
	}
	return a ^ b ^ c ^ d ^ e ^ f;
}

APART int shrink_wrapped(int x)
{
	return x > 2 ? x : leaf(x) + leaf(x + 1);
}

OTHER_SET int early_return(int x)
{
	int y = leaf(x);
	if (y == x)
		return y;
	return busy_leaf(&sink) + y;
}

APART int tail_call(int x)
{
	return early_return(leaf(x));
}

int (*volatile pointer)(int) = tail_call;

OTHER_SET int indirect_tail_call(int x)
{
	return pointer(leaf(x));
}

APART int variadic(int count, ...)
{
	va_list arguments;
	va_start(arguments, count);
	int sum = 0;
	while (count--)
		sum += leaf(va_arg(arguments, int));
	va_end(arguments);
	return sum;
}

APART int by_value(int x, struct large value)
{
	return busy_leaf(&value.words[x]) + 1;
}

OTHER_SET int growing(int count)
{
	int sum = 0;
	for (int i = 0; i < count; i++) {
		volatile int *room = alloca(8 * one);
		*room = i;
		sum += busy_leaf(room);
	}
	return sum;
}

APART int realigned(void)
{
	_Alignas(64) volatile int room[1] = { 0 };
	return busy_leaf(room) + growing(2);
}

APART int large_frame(void)
{
	volatile int room[1300];
	room[one] = 0;
	return busy_leaf(room + 1) + 1;
}

APART int with_floats(void)
{
	double a = real, b = real * 3, c = real * 5;
	return (int)(leaf(1) * a + leaf(2) * b + c);
}

APART int switched(int x)
{
	switch (x) {
	case 0:
		return leaf(4) + 1;
	case 1:
		return sink;
	case 2:
		return with_floats() * 3;
	case 3:
		return leaf(sink);
	case 4:
		return large_frame() - x;
	case 5:
		return sink * 7;
	default:
		return 9;
	}
}

APART int interpreter(const unsigned char *program)
{
	static const void *const operations[] = { &&stop, &&call, &&add };
	int sum = 0;
	goto *operations[*program++];
call:
	sum += leaf(sum);
	goto *operations[*program++];
add:
	sum += sink;
	goto *operations[*program++];
stop:
	return sum;
}

#if __STDC_HOSTED__
static int compare(const void *a, const void *b)
{
	return leaf(*(const int *)a) - *(const int *)b;
}

APART void use_library(void)
{
	int numbers[] = { 3, 1, 2 };
	char text[32];
	qsort(numbers, 3, sizeof *numbers, compare);
	sink = snprintf(text, sizeof text, "%d %s", one, "a") / one;
}
#else
/* Without the C library a run is ten times shorter. */
#define use_library()
__asm__(".text\n.arm\n.global _start\n.type _start, %function\n_start: bl main\n"
	".global _exit\n.type _exit, %function\n_exit: mov r7, #1\nsvc 0\nbx lr\n"
	".global __aeabi_unwind_cpp_pr0, __aeabi_unwind_cpp_pr1\n"
	"__aeabi_unwind_cpp_pr0:\n__aeabi_unwind_cpp_pr1: bx lr\n"
#ifdef __thumb__
	".thumb\n"
#endif
);
#endif

APART __attribute__((noreturn)) void last_words(int status)
{
	sink = leaf(status) + 0x12345678;
	_exit(0);
}

/* It has no return to be found. */
APART void main_loop(int count, ...)
{
	va_list arguments;
	va_start(arguments, count);
	for (int i = 0;; i++) {
		volatile int *room = alloca(8 * one);
		*room = switched(i) + shrink_wrapped(i);
		if (i == count)
			last_words(va_arg(arguments, int));
	}
}

int main(void)
{
	static const unsigned char program[] = { 1, 2, 1, 0 };
	use_library();
	sink = indirect_tail_call(one) + early_return(one) + variadic(2, 1, 2) + realigned();
	sink = by_value(one, (struct large){ { one, one, one, one, one, one } }) +
	       interpreter(program + one - 1);
	main_loop(6, 0);
	return 1;
}
