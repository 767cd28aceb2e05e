/*
 * Reading CFI makes libdw link its support for every processor that elfutils knows, disassemblers
 * included. sear uses no disassembler of libdw's, and only x86 and ARM.
 */
#include <stddef.h>

#include "variant/replace.h"

REPLACE_BY_NULL(alpha_init);
REPLACE_BY_NULL(bpf_init);
REPLACE_BY_NULL(csky_init);
REPLACE_BY_NULL(ia64_init);
REPLACE_BY_NULL(m68k_init);
REPLACE_BY_NULL(ppc_init);
REPLACE_BY_NULL(ppc64_init);
REPLACE_BY_NULL(riscv_init);
REPLACE_BY_NULL(s390_init);
REPLACE_BY_NULL(sh_init);
REPLACE_BY_NULL(sparc_init);
REPLACE_BY_NULL(i386_disasm);
REPLACE_BY_NULL(x86_64_disasm);

/* libtraceevent has code for plugins, which sear never asks for. */
REPLACE_BY_NULL(dlopen);

/* Which operands an x86 instruction reads and writes: a table of 130 kB that sear never asks. */
REPLACE_BY_NULL(X86_get_op_access);

/* scanf's readers of numbers wider than a double */
REPLACE_BY_NULL(__strtof128_internal);
REPLACE_BY_NULL(__strtold_internal);
