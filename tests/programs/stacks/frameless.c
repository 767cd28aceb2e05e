/* Leaves as V8 writes them: no tables, no frame, and no plain return to follow. */
#include "work.h"

void dispatches(long turns);
void drops_arguments(long bytes);

__asm__(".text\n"
	".type dispatches, @function\n"
	"dispatches:\n"
	"	push %rbx\n"
	"	lea finishes(%rip), %rcx\n"
	"1:	dec %rdi\n"
	"	jnz 1b\n"
	"	pop %rbx\n"
	"	jmp *%rcx\n"
	".size dispatches, . - dispatches\n"
	"finishes:\n"
	"	ret\n"
	".type drops_arguments, @function\n"
	"drops_arguments:\n"
	"	pop %rcx\n"
	"	add %rdi, %rsp\n"
	"	push %rcx\n"
	"	ret\n"
	".size drops_arguments, . - drops_arguments\n");

FRAME static void caller(void)
{
	dispatches(WORK_ROUND);
	for (int i = 0; i < WORK_ROUND; i++)
		drops_arguments(0);
}

int main(void)
{
	while (cpu_microseconds() < 400000)
		caller();
	return 0;
}
