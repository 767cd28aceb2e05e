/* The variables of a program or library, for naming the data addresses of samples. */
#pragma once

#include "object/elf_file.h"
#include "object/symbol_table.h"

/* A zeroed one has none. */
struct data_symbols {
	struct elf_file *file, *debug;
	struct symbol_table table;
};

/* Stays empty unless a file with this build id is found. */
void data_symbols_init(struct data_symbols *variables, const char *path,
		       const struct build_id *build_id);
void data_symbols_deinit(struct data_symbols *variables);
/* The symbol at this offset of the file and how far into it that is, or NULL. */
const struct symbol *data_symbols_find(const struct data_symbols *variables, u64 offset,
				       u64 *within);
