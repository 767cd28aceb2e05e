/*
 * A KVM guest in real mode. It writes 100 times to port 0x10, 40 times to memory that is not there,
 * reads that 25 times, and then spins at 0x1100 until its host has used half a second of CPU time.
 * With an argument it writes to the port 65,535 times; with "forever" it never stops writing.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#define CODE_ADDRESS 0x1000
#define SPIN_OFFSET 0x100

static const unsigned char code[] = {
	0xb9, 100,  0, /* mov $100, %cx */
	0xe6, 0x10, /* out %al, $0x10 */
	0xe2, 0xfc, /* loop */
	0xb9, 40,   0, /* mov $40, %cx */
	0xa2, 0x00, 0x80, /* mov %al, 0x8000 */
	0xe2, 0xfb, /* loop */
	0xb9, 25,   0, /* mov $25, %cx */
	0xa0, 0x00, 0x80, /* mov 0x8000, %al */
	0xe2, 0xfb, /* loop */
	0xf4, /* hlt */
	0xe9, 0xe5, 0x00, /* jmp 0x1100 */
};

static void finish(int number)
{
	_exit(0);
}

static int checked(int result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

int main(int argc, char **argv)
{
	int kvm = checked(open("/dev/kvm", O_RDWR), "/dev/kvm");
	int machine = checked(ioctl(kvm, KVM_CREATE_VM, 0), "KVM_CREATE_VM");
	unsigned char *memory =
		mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	memcpy(memory, code, sizeof code);
	if (argc > 1)
		memory[1] = memory[2] = 0xff;
	if (argc > 1 && strcmp(argv[1], "forever") == 0)
		memory[5] = 0xeb; /* jmp, for the first loop */
	memory[SPIN_OFFSET] = 0xeb; /* jmp . */
	memory[SPIN_OFFSET + 1] = 0xfe;
	struct kvm_userspace_memory_region region = { .guest_phys_addr = CODE_ADDRESS,
						      .memory_size = 4096,
						      .userspace_addr = (unsigned long)memory };
	checked(ioctl(machine, KVM_SET_USER_MEMORY_REGION, &region), "memory");
	int cpu = checked(ioctl(machine, KVM_CREATE_VCPU, 0), "KVM_CREATE_VCPU");
	const struct kvm_run *state = mmap(NULL, ioctl(kvm, KVM_GET_VCPU_MMAP_SIZE, 0),
					   PROT_READ | PROT_WRITE, MAP_SHARED, cpu, 0);
	struct kvm_sregs segments;
	checked(ioctl(cpu, KVM_GET_SREGS, &segments), "KVM_GET_SREGS");
	segments.cs.base = segments.cs.selector = 0;
	checked(ioctl(cpu, KVM_SET_SREGS, &segments), "KVM_SET_SREGS");
	checked(ioctl(cpu, KVM_SET_REGS, &(struct kvm_regs){ .rip = CODE_ADDRESS, .rflags = 2 }),
		"KVM_SET_REGS");
	do
		checked(ioctl(cpu, KVM_RUN, 0), "KVM_RUN");
	while (state->exit_reason == KVM_EXIT_IO || state->exit_reason == KVM_EXIT_MMIO);
	if (state->exit_reason != KVM_EXIT_HLT)
		errx(1, "exit reason %u", state->exit_reason);
	signal(SIGPROF, finish);
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_usec = 500000 }, NULL);
	checked(ioctl(cpu, KVM_RUN, 0), "KVM_RUN");
	return 1;
}
