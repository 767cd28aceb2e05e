/* A breakpoint inside an instruction corrupts the program, and the kernel does not check uprobes.
 */
#pragma once

#include "probe/binary.h"

/* Fails if an instruction of the function is known to span the address. */
MUST_USE struct error *check_instruction_start(const struct binary *binary,
					       const struct code_symbol *function, u64 address);
