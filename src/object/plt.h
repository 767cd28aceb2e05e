/* The stubs through which a file calls other files' functions. */
#pragma once

#include "object/elf_file.h"
#include "object/symbol_table.h"

bool plt_holds(const struct elf_file *file, u64 address);
/* Pushes a symbol for each stub, named as its target is. `functions` names the indirect ones. */
void plt_add_stubs(const struct elf_file *file, const struct symbol_table *functions,
		   struct symbol_table *stubs);
