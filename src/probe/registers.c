#include "probe/registers.h"

#include <ctype.h>

#include "base/text.h"

/* In DWARF order. The names are those of regoffset_table in each architecture's ptrace.c. */
static const char *const x86_64_names[] = { "%ax",  "%dx",  "%cx",  "%bx", "%si",  "%di",
					    "%bp",  "%sp",  "%r8",  "%r9", "%r10", "%r11",
					    "%r12", "%r13", "%r14", "%r15" };
static const char *const x86_64_low_bytes[] = {
	"al", "dl", "cl", "bl", "sil", "dil", "bpl", "spl"
};
static const char *const arm64_names[] = { "%x0",  "%x1",  "%x2",  "%x3",  "%x4",  "%x5",  "%x6",
					   "%x7",  "%x8",  "%x9",  "%x10", "%x11", "%x12", "%x13",
					   "%x14", "%x15", "%x16", "%x17", "%x18", "%x19", "%x20",
					   "%x21", "%x22", "%x23", "%x24", "%x25", "%x26", "%x27",
					   "%x28", "%x29", "%x30", "%sp" };
static const char *const armv7_names[] = {
	"%r0", "%r1", "%r2",  "%r3", "%r4", "%r5", "%r6", "%r7",
	"%r8", "%r9", "%r10", "%fp", "%ip", "%sp", "%lr", "%pc"
};

const char *register_by_number(const struct arch *arch, unsigned number)
{
	if (arch == &arch_x86_64)
		return number < ARRAY_SIZE(x86_64_names) ? x86_64_names[number] : NULL;
	if (arch == &arch_arm64)
		return number < ARRAY_SIZE(arm64_names) ? arm64_names[number] : NULL;
	return number < ARRAY_SIZE(armv7_names) ? armv7_names[number] : NULL;
}

const char *register_by_name(const struct arch *arch, const char *name)
{
	/* r8d, w3, x3 and r11 carry their DWARF numbers. */
	if (*name && strchr("rwx", *name) && isdigit((u8)name[1]))
		return register_by_number(arch, strtoul(name + 1, NULL, 10));
	if (arch == &arch_armv7 && text_equal(name, "sl"))
		return "%r10";
	const char *known;
	for (unsigned number = 0; (known = register_by_number(arch, number)); number++) {
		bool is_part =
			arch == &arch_x86_64 && number < ARRAY_SIZE(x86_64_low_bytes) &&
			(((*name == 'r' || *name == 'e') && text_equal(name + 1, known + 1)) ||
			 text_equal(name, x86_64_low_bytes[number]));
		if (is_part || text_equal(name, known + 1))
			return known;
	}
	return NULL;
}
