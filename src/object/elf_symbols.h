/* .symtab and .dynsym. */
#pragma once

#include "object/elf_file.h"
#include "object/symbol_table.h"

struct elf_symbol {
	const char *name;
	u64 value, size;
	u8 type, binding;
	u16 section;
};

struct elf_symbols {
	const struct elf_file *file;
	struct bytes entries, strings, versions;
	size_t count;
};

/* `type` is SHT_SYMTAB or SHT_DYNSYM. Empty if `file` is NULL or has no such table. */
struct elf_symbols elf_symbols_of(const struct elf_file *file, u32 type);
/* `index` is below the count. */
struct elf_symbol elf_symbols_get(const struct elf_symbols *symbols, size_t index);
/* Pushes those that name code. */
void elf_symbols_add_functions(const struct elf_symbols *symbols, struct symbol_table *table);
/* The value of a defined symbol, in its default version if it has several. */
bool elf_symbols_find(const struct elf_symbols *symbols, const char *name, u64 *value);
