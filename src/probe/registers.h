/* Registers as the kernel's probe syntax names them. */
#pragma once

#include "arch/arch.h"

/* "%di" for a DWARF register number; NULL if a probe cannot read it. */
const char *register_by_number(const struct arch *arch, unsigned number);
/* "%di" for an assembler's "edi" or "rdi"; NULL likewise. */
const char *register_by_name(const struct arch *arch, const char *name);
