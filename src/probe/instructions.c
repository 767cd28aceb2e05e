#include "probe/instructions.h"

#include "arch/x86_decode.h"

#define ARM_INSTRUCTION_SIZE 4

/* The offsets of the last instruction before `offset`, and of the first at or after it. */
static bool x86_neighbours(const struct binary *binary, u64 start, u64 offset, u64 around[2])
{
	while (around[1] < offset) {
		struct x86_instruction instruction;
		if (!x86_decode(elf_bytes_from(binary->file, start + around[1]), &instruction))
			return false;
		around[0] = around[1];
		around[1] += instruction.length;
	}
	return true;
}

struct error *check_instruction_start(const struct binary *binary,
				      const struct code_symbol *function, u64 address)
{
	u64 offset = address - function->address;
	u64 around[2] = { 0 };
	if (binary->arch != &arch_x86_64) {
		around[1] = align_up(offset, ARM_INSTRUCTION_SIZE);
		around[0] = around[1] - ARM_INSTRUCTION_SIZE;
	} else if (!x86_neighbours(binary, function->address, offset, around)) {
		warning("cannot check that an instruction starts at %s+%" PRIu64, function->name,
			offset);
		return NULL;
	}
	if (around[1] == offset)
		return NULL;
	return error_hint(error_new("%s+%" PRIu64
				    " is inside an instruction, so a probe there would "
				    "corrupt the program",
				    function->name, offset),
			  "instructions start at +%" PRIu64 " and +%" PRIu64, around[0], around[1]);
}
