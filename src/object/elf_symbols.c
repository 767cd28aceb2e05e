#include "object/elf_symbols.h"

#include "base/text.h"

#define VERSION_IS_HIDDEN 0x8000

struct elf_symbols elf_symbols_of(const struct elf_file *file, u32 type)
{
	struct elf_symbols symbols = { .file = file };
	const struct elf_section *section = elf_section_of_type(file, type);
	if (!section)
		return symbols;
	symbols.strings = elf_linked_bytes(file, section);
	/* One check here makes every name end inside the table. */
	while (symbols.strings.size && symbols.strings.data[symbols.strings.size - 1])
		symbols.strings.size--;
	symbols.entries = section->bytes;
	symbols.count = section->bytes.size /
			(file->word_size == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym));
	const struct elf_section *versions = elf_section_of_type(file, SHT_GNU_versym);
	if (type == SHT_DYNSYM && versions)
		symbols.versions = versions->bytes;
	return symbols;
}

struct elf_symbol elf_symbols_get(const struct elf_symbols *symbols, size_t index)
{
	Elf64_Sym wide;
	if (symbols->file->word_size == 8) {
		memcpy(&wide, symbols->entries.data + index * sizeof wide, sizeof wide);
	} else {
		Elf32_Sym narrow;
		memcpy(&narrow, symbols->entries.data + index * sizeof narrow, sizeof narrow);
		wide = (Elf64_Sym){ narrow.st_name,  narrow.st_info,  narrow.st_other,
				    narrow.st_shndx, narrow.st_value, narrow.st_size };
	}
	const char *strings = (const char *)symbols->strings.data;
	return (struct elf_symbol){
		.name = wide.st_name < symbols->strings.size ? strings + wide.st_name : "",
		.value = wide.st_value,
		.size = wide.st_size,
		.type = ELF64_ST_TYPE(wide.st_info),
		.binding = ELF64_ST_BIND(wide.st_info),
		.section = wide.st_shndx,
	};
}

static bool is_old_version(const struct elf_symbols *symbols, size_t index)
{
	struct cursor version = cursor_at(symbols->versions, (u64)index * sizeof(u16));
	return cursor_u16(&version) & VERSION_IS_HIDDEN;
}

/* The bytes from a symbol to the end of its section, or 0 if that holds no code. */
static u64 code_after(const struct elf_file *file, const struct elf_symbol *symbol)
{
	if (symbol->section >= file->sections.count)
		return 0;
	const struct elf_section *section = &file->sections.items[symbol->section];
	u64 skipped = symbol->value - section->address;
	return section->flags & SHF_EXECINSTR && skipped < section->size ? section->size - skipped :
									   0;
}

/* ARM's mapping symbols ($a, $t, $d, $x), assemblers' own labels, and the ends of sections. */
static bool is_marker(const char *name)
{
	return name[0] == '$' || text_starts_with(name, ".L") || text_ends_with(name, "etext") ||
	       text_starts_with(name, "__stop_") || text_starts_with(name, ".annobin");
}

static bool names_code(const struct elf_file *file, const struct elf_symbol *symbol)
{
	if (symbol->section == SHN_UNDEF || symbol->section == SHN_ABS)
		return false;
	if (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC)
		return true;
	return symbol->type == STT_NOTYPE && code_after(file, symbol) && !is_marker(symbol->name);
}

static enum symbol_standing standing_of(const struct elf_symbols *symbols, size_t index, u8 binding)
{
	if (binding == STB_LOCAL)
		return STANDING_LOCAL;
	if (is_old_version(symbols, index))
		return STANDING_OLD_VERSION;
	return binding == STB_WEAK ? STANDING_WEAK : STANDING_GLOBAL;
}

void elf_symbols_add_functions(const struct elf_symbols *symbols, struct symbol_table *table)
{
	vector_reserve(&table->symbols, table->symbols.count + symbols->count);
	for (size_t i = 1; i < symbols->count; i++) {
		struct elf_symbol found = elf_symbols_get(symbols, i);
		if (!names_code(symbols->file, &found))
			continue;
		bool is_thumb = symbols->file->machine == EM_ARM && found.value & 1;
		found.value -= is_thumb;
		u64 size = found.size ? found.size : code_after(symbols->file, &found);
		vector_push(&table->symbols,
			    (struct symbol){ .start = found.value,
					     .name = found.name,
					     .size = MIN(size, UINT32_MAX),
					     .standing = standing_of(symbols, i, found.binding),
					     .is_unsized = !found.size,
					     .is_thumb = is_thumb });
	}
}

bool elf_symbols_find(const struct elf_symbols *symbols, const char *name, u64 *value)
{
	const size_t length = strlen(name);
	bool found = false;
	for (size_t i = 1; i < symbols->count; i++) {
		struct elf_symbol symbol = elf_symbols_get(symbols, i);
		if (symbol.section == SHN_UNDEF || symbol.type == STT_FILE ||
		    strncmp(symbol.name, name, length) != 0)
			continue;
		const char *version = symbol.name + length;
		if (version[0] && version[0] != '@')
			continue;
		*value = symbol.value;
		found = true;
		if ((!version[0] || version[1] == '@') && !is_old_version(symbols, i))
			break;
	}
	return found;
}
