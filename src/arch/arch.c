#include "arch/arch.h"

#include <elf.h>
#include <sys/utsname.h>

#include "base/text.h"

const struct arch arch_x86_64 = {
	.name = "x86_64",
	.elf_machine = EM_X86_64,
	.word_size = 8,
	.register_count = 17,
	.sp = 7,
	.fp = 6,
	.pc = 16,
	.link = NO_REGISTER,
	/* ax, dx, cx, bx, si, di, bp, sp, r8 to r15, ip */
	.perf_numbers = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 },
	.kernel_start = UINT64_C(1) << 63,
};

const struct arch arch_arm64 = {
	.name = "aarch64",
	.elf_machine = EM_AARCH64,
	.word_size = 8,
	.register_count = 33,
	.sp = 31,
	.fp = 29,
	.pc = 32,
	.link = 30,
	.perf_numbers = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
			  17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32 },
	.kernel_start = UINT64_C(1) << 63,
};

const struct arch arch_armv7 = {
	.name = "armv7l",
	.elf_machine = EM_ARM,
	.word_size = 4,
	.register_count = 16,
	.sp = 13,
	.fp = 11,
	.pc = 15,
	.link = 14,
	.perf_numbers = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 },
	/* Modules start here under the usual split of 3 GB to 1 GB. */
	.kernel_start = 0xbf000000,
};

const struct arch *arch_of_host(void)
{
#if defined(__x86_64__)
	return &arch_x86_64;
#elif defined(__aarch64__)
	return &arch_arm64;
#elif defined(__arm__)
	/* Many boards run 32-bit programs on a 64-bit kernel, which may call itself armv8l. */
	struct utsname system;
	static _Atomic(const struct arch *) known;
	if (!known) {
		bool is_wide =
			uname(&system) == 0 && (text_starts_with(system.machine, "aarch64") ||
						text_equal(system.machine, "armv8l"));
		known = is_wide ? &arch_arm64 : &arch_armv7;
	}
	return known;
#else
#error "sear runs on x86-64, arm64 and armv7"
#endif
}

const struct arch *arch_by_name(const char *machine)
{
	if (text_equal(machine, "x86_64"))
		return &arch_x86_64;
	if (text_starts_with(machine, "aarch64") || text_equal(machine, "arm64"))
		return &arch_arm64;
	return text_starts_with(machine, "arm") ? &arch_armv7 : NULL;
}

u64 arch_register_mask(const struct arch *arch)
{
	u64 mask = 0;
	for (unsigned i = 0; i < arch->register_count; i++)
		mask |= UINT64_C(1) << arch->perf_numbers[i];
	return mask;
}
