#include "object/data_symbols.h"

#include "object/elf_symbols.h"
#include "object/file_search.h"

void data_symbols_init(struct data_symbols *variables, const char *path,
		       const struct build_id *build_id)
{
	*variables = (struct data_symbols){ 0 };
	if (!build_id->size)
		return;
	const struct search_scope scope = { .root = -1 };
	struct found_file found_binary = find_binary(&scope, path, build_id);
	free(found_binary.path);
	variables->file = found_binary.file;
	if (!variables->file)
		return;
	struct elf_symbols symbols = elf_symbols_of(variables->file, SHT_SYMTAB);
	if (!symbols.count) {
		struct found_file debug =
			find_debug_file(&scope, path, variables->file, build_id, false);
		free(debug.path);
		variables->debug = debug.file;
		symbols = elf_symbols_of(variables->debug, SHT_SYMTAB);
	}
	if (!symbols.count)
		symbols = elf_symbols_of(variables->file, SHT_DYNSYM);
	/* Fetching an instruction faults too. */
	elf_symbols_add_functions(&symbols, &variables->table);
	for (size_t i = 1; i < symbols.count; i++) {
		struct elf_symbol found = elf_symbols_get(&symbols, i);
		if (found.type == STT_OBJECT && found.section != SHN_UNDEF && found.size)
			vector_push(&variables->table.symbols,
				    (struct symbol){ .start = found.value,
						     .name = found.name,
						     .size = MIN(found.size, UINT32_MAX) });
	}
	symbol_table_finish(&variables->table);
}

void data_symbols_deinit(struct data_symbols *variables)
{
	symbol_table_deinit(&variables->table);
	elf_file_destroy(variables->file);
	elf_file_destroy(variables->debug);
}

const struct symbol *data_symbols_find(const struct data_symbols *variables, u64 offset,
				       u64 *within)
{
	if (!variables->file)
		return NULL;
	/* Not elf_address_at(): the start of .bss is mapped from past its segment's bytes. */
	const struct elf_segment *holder = NULL;
	vector_each(segment, &variables->file->segments)
		if (segment->type == PT_LOAD && segment->offset <= offset)
			holder = segment;
	if (!holder)
		return NULL;
	u64 address = holder->address + (offset - holder->offset);
	const struct symbol *symbol = symbol_table_find(&variables->table, address);
	*within = symbol ? address - symbol->start : 0;
	return symbol;
}
