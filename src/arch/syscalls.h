/* The system calls of each processor, and the constants that their arguments hold. */
#pragma once

#include "arch/arch.h"

#define SYSCALL_MOST_ARGUMENTS 6
#define SYSCALL_ARCHES 3

enum argument_kind {
	ARGUMENT_HEX,
	ARGUMENT_POINTER,
	ARGUMENT_TEXT,
	ARGUMENT_INT,
	ARGUMENT_UNSIGNED,
	ARGUMENT_LONG,
	ARGUMENT_SIZE,
	ARGUMENT_OFFSET, /* 64 bits: an aligned pair of registers on a 32-bit processor */
	ARGUMENT_OCTAL,
	ARGUMENT_FD,
	ARGUMENT_FOLDER, /* a descriptor, or AT_FDCWD */
	/* Sets of bits. */
	ARGUMENT_OPEN_FLAGS,
	ARGUMENT_AT_FLAGS,
	ARGUMENT_PROTECTION,
	ARGUMENT_MAP_FLAGS,
	ARGUMENT_REMAP_FLAGS,
	ARGUMENT_CLONE_FLAGS,
	ARGUMENT_WAIT_FLAGS,
	ARGUMENT_FUTEX_FLAGS,
	ARGUMENT_RANDOM_FLAGS,
	ARGUMENT_MESSAGE_FLAGS,
	ARGUMENT_ACCESS,
	/* One of several values. */
	ARGUMENT_ERRNO,
	ARGUMENT_SIGNAL,
	ARGUMENT_SIGMASK,
	ARGUMENT_ACCESS_MODE,
	ARGUMENT_FCNTL,
	ARGUMENT_IOCTL,
	ARGUMENT_WHENCE,
	ARGUMENT_ADVICE,
	ARGUMENT_CLOCK,
	ARGUMENT_EPOLL,
	ARGUMENT_RESOURCE,
	ARGUMENT_PRCTL,
	ARGUMENT_ARCH_PRCTL,
	ARGUMENT_FAMILY,
	/* A value in the low bits, and flags above it. */
	ARGUMENT_OPEN,
	ARGUMENT_CLONE,
	ARGUMENT_FUTEX,
	ARGUMENT_SOCKET,
	ARGUMENT_KINDS,
};

struct syscall {
	const char *name;
	s32 numbers[SYSCALL_ARCHES]; /* -1 where there is no such call */
	u8 argument_count;
	struct syscall_argument {
		const char *name;
		enum argument_kind kind;
	} arguments[SYSCALL_MOST_ARGUMENTS];
};

struct named_constant {
	enum argument_kind kind;
	const char *name;
	s64 values[SYSCALL_ARCHES]; /* -1 where there is none */
};

#define SYSCALL_DIRECT_NUMBERS 512

/* One processor's calls and constants. */
struct syscall_abi {
	int column; /* of `numbers` and `values`; -1 if its calls are not known */
	u8 word_size;
	const struct syscall *by_number[SYSCALL_DIRECT_NUMBERS];
	struct constant_span {
		const struct named_constant *first, *past;
	} constants[ARGUMENT_KINDS];
};

/* With `arch` NULL, no call has a name. */
void syscall_abi_init(struct syscall_abi *abi, const struct arch *arch, u8 word_size);
/* NULL if there is none. */
const struct syscall *syscall_by_number(const struct syscall_abi *abi, s64 number);
/* The calls of every processor, by name. NULL past the last. */
const struct syscall *syscall_at(size_t index);
/* For a number that is in no table: six arguments in hex. */
const struct syscall *syscall_unknown(void);
/* NULL if the value has no name. */
const char *constant_name(const struct syscall_abi *abi, enum argument_kind kind, u64 value);
