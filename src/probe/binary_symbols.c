/* A binary's functions. Unlike a table for naming addresses, this keeps every alias. */
#include "base/file.h"
#include "base/text.h"
#include "object/demangle.h"
#include "object/elf_symbols.h"
#include "probe/binary.h"

static void add_elf_functions(struct binary *binary, const struct elf_file *file, u32 table)
{
	struct elf_symbols symbols = elf_symbols_of(file, table);
	for (size_t i = 1; i < symbols.count; i++) {
		struct elf_symbol symbol = elf_symbols_get(&symbols, i);
		if ((symbol.type != STT_FUNC && symbol.type != STT_GNU_IFUNC) ||
		    symbol.section == SHN_UNDEF || !symbol.value)
			continue;
		const char *version = strchr(symbol.name, '@');
		bool is_thumb = file->machine == EM_ARM && symbol.value & 1;
		vector_push(&binary->functions,
			    (struct code_symbol){
				    .name = version ? arena_text_sized(&binary->texts, symbol.name,
								       version - symbol.name) :
						      symbol.name,
				    .address = symbol.value - is_thumb,
				    .size = symbol.size,
				    .is_indirect = symbol.type == STT_GNU_IFUNC,
				    .is_thumb = is_thumb });
	}
}

/* "ffffffffc0201000 t name\t[module]". The names are there even when the addresses are hidden. */
static void add_running_functions(struct binary *binary)
{
	AUTO_FREE char *table = file_text("/proc/kallsyms");
	for (char *rest = table, *line; (line = strsep(&rest, "\n"));) {
		u64 address = strtoull(line, &line, 16);
		if (strlen(line) < 4 || !strchr("tTwW", line[1]))
			continue;
		line += 3;
		const char *name = strsep(&line, "\t");
		const char *module = line ? strsep(&line, "]") + 1 : NULL;
		if (!binary->file && text_equal(name, "_text"))
			binary->kernel_text = address;
		bool is_wanted = binary->module ? module && text_equal(module, binary->module) :
						  module || !binary->file;
		if (is_wanted && !text_starts_with(name, "__pfx_"))
			vector_push(&binary->functions,
				    (struct code_symbol){
					    arena_text(&binary->texts, name),
					    module ? arena_text(&binary->texts, module) : NULL,
					    address });
	}
}

/* Of aliases, the one with the fewest underscores and then the shortest comes last. */
static int compare_symbols(const void *first, const void *second)
{
	const struct code_symbol *a = first, *b = second;
	if (a->address != b->address)
		return COMPARE(a->address, b->address);
	int order = COMPARE(strspn(b->name, "_"), strspn(a->name, "_"));
	order = order ? order : COMPARE(strlen(b->name), strlen(a->name));
	return order ? order : strcmp(a->name, b->name);
}

const code_symbols *binary_functions(struct binary *binary)
{
	if (binary->has_read_functions)
		return &binary->functions;
	binary->has_read_functions = true;
	const struct elf_file *full = elf_section_of_type(binary->file, SHT_SYMTAB) ?
					      binary->file :
					      binary_debug_file(binary);
	add_elf_functions(binary, full, SHT_SYMTAB);
	add_elf_functions(binary, binary->file, SHT_DYNSYM);
	if (binary->is_kernel && !binary->is_other_kernel)
		add_running_functions(binary);
	if (binary->is_kernel && binary->file)
		binary_find_symbol(binary, "_text", &binary->kernel_text);
	vector_sort(&binary->functions, compare_symbols);
	return &binary->functions;
}

const struct code_symbol *binary_function_at(struct binary *binary, u64 address)
{
	const code_symbols *functions = binary_functions(binary);
	size_t after = 0;
	for (size_t high = functions->count; after < high;) {
		size_t middle = after + (high - after) / 2;
		if (functions->items[middle].address <= address)
			after = middle + 1;
		else
			high = middle;
	}
	const struct code_symbol *symbol = after ? &functions->items[after - 1] : NULL;
	if (!symbol || !symbol->address)
		return NULL;
	bool reaches = symbol->size ? address - symbol->address < symbol->size :
				      binary->is_kernel || address == symbol->address;
	return reaches ? symbol : NULL;
}

bool binary_find_symbol(struct binary *binary, const char *name, u64 *address)
{
	const struct elf_symbols tables[] = {
		elf_symbols_of(binary->file, SHT_SYMTAB), elf_symbols_of(binary->file, SHT_DYNSYM),
		elf_symbols_of(binary_debug_file(binary), SHT_SYMTAB)
	};
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		if (elf_symbols_find(&tables[i], name, address))
			return true;
	return false;
}

const char *binary_plain_name(struct binary *binary, const char *name)
{
	if (!is_mangled(name))
		return name;
	AUTO_OUTPUT struct output plain = OUTPUT_IN_MEMORY;
	output_demangled(&plain, name);
	return arena_text(&binary->texts, output_contents(&plain));
}
