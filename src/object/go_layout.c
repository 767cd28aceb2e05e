/* Finds the table (runtime.pcHeader) and the runtime's description of it (runtime.moduledata). */
#include "object/go_layout.h"

#include "base/text.h"

#define GO_BUILD_ID_NOTE 4

/* Words of runtime.moduledata. */
#define MODULE_NAMES 1
#define MODULE_TEXT 22
#define MODULE_FUNCTION_DATA_1_18 38
#define MODULE_FUNCTION_DATA_1_20 40
#define MODULE_WORDS 48

struct search {
	struct go_table table;
	u64 header_address, names_address;
	u64 section_size; /* of a section that the table has to itself; else 0 */
};

static bool format_of(u32 magic, enum go_format *format)
{
	static const u32 magics[] = {
		[GO_1_16] = 0xfffffffa, [GO_1_18] = 0xfffffff0, [GO_1_20] = 0xfffffff1
	};
	for (*format = GO_1_16; *format <= GO_1_20; ++*format)
		if (magics[*format] == magic)
			return true;
	return false;
}

static bool read_header(struct search *search, struct bytes bytes, u64 address)
{
	struct go_table *table = &search->table;
	struct cursor cursor = cursor_at(bytes, 0);
	if (!format_of(cursor_u32(&cursor), &table->format) || cursor_u16(&cursor))
		return false;
	table->instruction_size = cursor_u8(&cursor);
	const u8 word = table->word_size = cursor_u8(&cursor);
	if (word != table->file->word_size || !table->instruction_size ||
	    table->instruction_size > 4)
		return false;
	table->function_count = cursor_word(&cursor, word);
	cursor_word(&cursor, word);
	table->text_start = table->format >= GO_1_18 ? cursor_word(&cursor, word) : 0;
	struct bytes *const parts[] = { &table->names, &table->unit_files, &table->file_names,
					&table->values, &table->functions };
	u64 previous = 0;
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		u64 offset = cursor_word(&cursor, word);
		if (offset <= previous || offset >= bytes.size)
			return false;
		*parts[i] = bytes_within(bytes, offset, bytes.size - offset);
		previous = offset;
	}
	search->header_address = address;
	search->names_address = address + (table->names.data - bytes.data);
	return table->function_count && table->function_count < table->functions.size / 8;
}

static bool find_header(struct search *search)
{
	const struct elf_file *file = search->table.file;
	vector_each(section, &file->sections)
		if (text_ends_with(section->name, ".gopclntab") &&
		    read_header(search, section->bytes, section->address)) {
			search->section_size = section->size;
			return true;
		}
	/* An external linker may merge the table into other data, and headers may be stripped. */
	if (!elf_section_named(file, ".go.buildinfo") &&
	    !elf_file_note(file, "Go", GO_BUILD_ID_NOTE).size)
		return false;
	vector_each(segment, &file->segments) {
		struct bytes bytes = segment->bytes;
		for (size_t at = 0; segment->type == PT_LOAD && at + 8 <= bytes.size; at += 4)
			if (load_u32(bytes.data + at) >= 0xfffffff0 &&
			    read_header(search, bytes_within(bytes, at, bytes.size - at),
					segment->address + at))
				return true;
	}
	return false;
}

static bool find_module_in_data(const struct search *search, u64 words[MODULE_WORDS])
{
	const u8 word = search->table.word_size;
	vector_each(segment, &search->table.file->segments) {
		if (segment->type != PT_LOAD || !(segment->flags & PF_W))
			continue;
		struct cursor cursor = cursor_at(segment->bytes, -segment->address % word);
		while (cursor_left(&cursor)) {
			if (cursor_word(&cursor, word) != search->header_address)
				continue;
			struct cursor rest = cursor;
			for (size_t i = 1; i < MODULE_WORDS; i++)
				words[i] = cursor_word(&rest, word);
			if (words[MODULE_NAMES] == search->names_address)
				return true;
		}
	}
	return false;
}

/* In position-independent files, some linkers leave pointers only in their relocations. */
static bool find_module_in_relocations(const struct search *search, u64 words[MODULE_WORDS])
{
	const struct elf_file *file = search->table.file;
	struct bytes relocations = elf_bytes_named(file, ".rela.dyn");
	if (!relocations.size)
		relocations = elf_bytes_named(file, ".rela");
	const size_t count = file->word_size == 8 ? relocations.size / sizeof(Elf64_Rela) : 0;
	Elf64_Rela relocation;
	u64 module = 0;
	for (size_t i = 0; i < count && !module; i++) {
		memcpy(&relocation, relocations.data + i * sizeof relocation, sizeof relocation);
		if ((u64)relocation.r_addend == search->header_address)
			module = relocation.r_offset;
	}
	memset(words, 0, MODULE_WORDS * sizeof(u64));
	for (size_t i = 0; i < count && module; i++) {
		memcpy(&relocation, relocations.data + i * sizeof relocation, sizeof relocation);
		u64 position = (relocation.r_offset - module) / sizeof(u64);
		if (position < MODULE_WORDS)
			words[position] = relocation.r_addend;
	}
	return words[MODULE_NAMES] == search->names_address;
}

/*
 * Fields have been added before this one with no change of format. But since Go 1.26 it is the
 * first of these words that points into the table's own section.
 */
static u64 function_data_start(const struct search *search, const u64 words[MODULE_WORDS])
{
	if (search->table.format == GO_1_18)
		return words[MODULE_FUNCTION_DATA_1_18];
	for (size_t i = MODULE_FUNCTION_DATA_1_20; i < MODULE_WORDS; i++)
		if (words[i] > search->names_address &&
		    words[i] - search->header_address < search->section_size)
			return words[i];
	return words[MODULE_FUNCTION_DATA_1_20];
}

struct go_table *go_table_create(const struct elf_file *file)
{
	struct search search = { .table.file = file };
	if (!find_header(&search))
		return NULL;
	u64 words[MODULE_WORDS] = { 0 };
	if (search.table.format >= GO_1_18) {
		if (find_module_in_data(&search, words) ||
		    find_module_in_relocations(&search, words)) {
			search.table.text_start = words[MODULE_TEXT];
			search.table.function_data_start = function_data_start(&search, words);
		}
		if (!search.table.text_start)
			return NULL;
	}
	return duplicate(&search.table, sizeof search.table);
}
