/*
 * Preloaded into sear, it spoils reads of other processes: REMOTE_READS=refused fails them all, and
 * a number N damages one in N, from a fixed seed.
 */
#include <errno.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

struct span {
	unsigned char *data;
	size_t size;
};

ssize_t process_vm_readv(pid_t pid, const struct span *ours, unsigned long our_count,
			 const struct span *theirs, unsigned long their_count, unsigned long flags);

static uint32_t next_random(void)
{
	static _Atomic uint64_t count;
	uint64_t value = ++count * UINT64_C(0x9e3779b97f4a7c15);
	return (value ^ value >> 32) * UINT64_C(0xd6e8feb86659fd93) >> 32;
}

ssize_t process_vm_readv(pid_t pid, const struct span *ours, unsigned long our_count,
			 const struct span *theirs, unsigned long their_count, unsigned long flags)
{
	/* The tables are read first, and nothing else is tried if they are damaged. */
	static _Atomic int spared = 2000;
	const char *setting = getenv("REMOTE_READS");
	unsigned long rarity = setting ? strtoul(setting, NULL, 10) : 0;
	if (!rarity) {
		errno = EPERM;
		return -1;
	}
	ssize_t size =
		syscall(SYS_process_vm_readv, pid, ours, our_count, theirs, their_count, flags);
	if (size <= 0 || spared-- > 0 || next_random() % rarity)
		return size;
	for (ssize_t left = 1 + size / 32; left; left--)
		ours->data[next_random() % size] = next_random() % 2 ? 0xff : next_random();
	return size;
}
