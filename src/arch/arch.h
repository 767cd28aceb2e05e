/* What differs between processors. Every descriptor is compiled on every host. */
#pragma once

#include "base/types.h"

#define ARCH_MOST_REGISTERS 33
#define NO_REGISTER 0xff

/* Registers go by their DWARF numbers. */
struct arch {
	const char *name; /* as `uname -m` gives it */
	u16 elf_machine;
	u8 word_size;
	u8 register_count;
	u8 sp, fp, pc;
	u8 link; /* holds the return address at a function's entry, or NO_REGISTER */
	u8 perf_numbers[ARCH_MOST_REGISTERS]; /* each register's bit in sample_regs_user */
	u64 kernel_start; /* no user address is this high */
};

extern const struct arch arch_x86_64, arch_arm64, arch_armv7;

const struct arch *arch_of_host(void);
/* NULL for any other processor. */
const struct arch *arch_by_name(const char *machine);
/* The sample_regs_user that unwinding needs. */
u64 arch_register_mask(const struct arch *arch);
