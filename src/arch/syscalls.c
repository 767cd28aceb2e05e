#include "arch/syscalls.h"

#define UNKNOWN_ARGUMENTS                                                   \
	6,                                                                  \
	{                                                                   \
		{ "arg0" }, { "arg1" }, { "arg2" }, { "arg3" }, { "arg4" }, \
		{                                                           \
			"arg5"                                              \
		}                                                           \
	}
#define EVERYWHERE(kind, name, value)       \
	{                                   \
		kind, name,                 \
		{                           \
			value, value, value \
		}                           \
	}

static const struct syscall syscalls[] = {
#include "arch/syscall_list.inc"
};

/* Those of one kind are neighbours. The UAPI headers leave the first few to the C library. */
static const struct named_constant constants[] = {
	EVERYWHERE(ARGUMENT_ACCESS, "R", 4),
	EVERYWHERE(ARGUMENT_ACCESS, "W", 2),
	EVERYWHERE(ARGUMENT_ACCESS, "X", 1),
	EVERYWHERE(ARGUMENT_FAMILY, "UNIX", 1),
	EVERYWHERE(ARGUMENT_FAMILY, "INET", 2),
	EVERYWHERE(ARGUMENT_FAMILY, "INET6", 10),
	EVERYWHERE(ARGUMENT_FAMILY, "NETLINK", 16),
	EVERYWHERE(ARGUMENT_FAMILY, "PACKET", 17),
	EVERYWHERE(ARGUMENT_FAMILY, "VSOCK", 40),
	EVERYWHERE(ARGUMENT_SOCKET, "STREAM", 1),
	EVERYWHERE(ARGUMENT_SOCKET, "DGRAM", 2),
	EVERYWHERE(ARGUMENT_SOCKET, "RAW", 3),
	EVERYWHERE(ARGUMENT_SOCKET, "SEQPACKET", 5),
	EVERYWHERE(ARGUMENT_MESSAGE_FLAGS, "OOB", 0x1),
	EVERYWHERE(ARGUMENT_MESSAGE_FLAGS, "PEEK", 0x2),
	EVERYWHERE(ARGUMENT_MESSAGE_FLAGS, "DONTROUTE", 0x4),
	EVERYWHERE(ARGUMENT_MESSAGE_FLAGS, "TRUNC", 0x20),
	EVERYWHERE(ARGUMENT_MESSAGE_FLAGS, "DONTWAIT", 0x40),
	EVERYWHERE(ARGUMENT_MESSAGE_FLAGS, "EOR", 0x80),
	EVERYWHERE(ARGUMENT_MESSAGE_FLAGS, "WAITALL", 0x100),
	EVERYWHERE(ARGUMENT_MESSAGE_FLAGS, "ERRQUEUE", 0x2000),
	EVERYWHERE(ARGUMENT_MESSAGE_FLAGS, "NOSIGNAL", 0x4000),
	EVERYWHERE(ARGUMENT_MESSAGE_FLAGS, "MORE", 0x8000),
	EVERYWHERE(ARGUMENT_MESSAGE_FLAGS, "FASTOPEN", 0x20000000),
	EVERYWHERE(ARGUMENT_MESSAGE_FLAGS, "CMSG_CLOEXEC", 0x40000000),
	/* A tracepoint sees these before the kernel restarts the call or turns them into EINTR. */
	EVERYWHERE(ARGUMENT_ERRNO, "ERESTARTSYS", 512),
	EVERYWHERE(ARGUMENT_ERRNO, "ERESTARTNOINTR", 513),
	EVERYWHERE(ARGUMENT_ERRNO, "ERESTARTNOHAND", 514),
	EVERYWHERE(ARGUMENT_ERRNO, "ERESTART_RESTARTBLOCK", 516),
#include "arch/constant_list.inc"
};

void syscall_abi_init(struct syscall_abi *abi, const struct arch *arch, u8 word_size)
{
	const struct arch *const columns[SYSCALL_ARCHES] = { &arch_x86_64, &arch_arm64,
							     &arch_armv7 };
	*abi = (struct syscall_abi){ .column = -1, .word_size = word_size };
	for (int i = 0; i < SYSCALL_ARCHES; i++)
		if (columns[i] == arch)
			abi->column = i;
	if (abi->column < 0)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(syscalls); i++) {
		s32 number = syscalls[i].numbers[abi->column];
		if (number >= 0 && number < SYSCALL_DIRECT_NUMBERS)
			abi->by_number[number] = &syscalls[i];
	}
	for (size_t i = 0; i < ARRAY_SIZE(constants); i++) {
		struct constant_span *span = &abi->constants[constants[i].kind];
		span->first = span->first ? span->first : &constants[i];
		span->past = &constants[i] + 1;
	}
}

const struct syscall *syscall_by_number(const struct syscall_abi *abi, s64 number)
{
	if (number < 0 || abi->column < 0)
		return NULL;
	if (number < SYSCALL_DIRECT_NUMBERS)
		return abi->by_number[number];
	for (size_t i = 0; i < ARRAY_SIZE(syscalls); i++)
		if (syscalls[i].numbers[abi->column] == number)
			return &syscalls[i];
	return NULL;
}

const struct syscall *syscall_at(size_t index)
{
	return index < ARRAY_SIZE(syscalls) ? &syscalls[index] : NULL;
}

const struct syscall *syscall_unknown(void)
{
	static const struct syscall unknown = { "syscall", { -1, -1, -1 }, UNKNOWN_ARGUMENTS };
	return &unknown;
}

const char *constant_name(const struct syscall_abi *abi, enum argument_kind kind, u64 value)
{
	const struct constant_span *span = &abi->constants[kind];
	for (const struct named_constant *at = span->first; at != span->past; at++)
		if (at->values[abi->column] >= 0 && (u64)at->values[abi->column] == value)
			return at->name;
	return NULL;
}
