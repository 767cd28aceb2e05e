/* The sections of a file that has lost its section headers, as the loader would find them. */
#include "object/elf_file.h"

struct dynamic_table {
	u64 symbols, strings, strings_size, versions, hash, gnu_hash;
};

static struct dynamic_table read_dynamic_table(const struct elf_file *file, struct bytes bytes)
{
	struct dynamic_table table = { 0 };
	for (struct cursor cursor = cursor_at(bytes, 0);;) {
		u64 tag = cursor_word(&cursor, file->word_size);
		u64 value = cursor_word(&cursor, file->word_size);
		if (tag == DT_NULL)
			return table;
		if (tag == DT_SYMTAB)
			table.symbols = value;
		else if (tag == DT_STRTAB)
			table.strings = value;
		else if (tag == DT_STRSZ)
			table.strings_size = value;
		else if (tag == DT_VERSYM)
			table.versions = value;
		else if (tag == DT_HASH)
			table.hash = value;
		else if (tag == DT_GNU_HASH)
			table.gnu_hash = value;
	}
}

/* The last symbol ends the chain of the highest bucket. */
static u64 count_by_gnu_hash(const struct elf_file *file, u64 address)
{
	struct cursor cursor = cursor_at(elf_bytes_from(file, address), 0);
	u32 bucket_count = cursor_u32(&cursor);
	u32 first_hashed = cursor_u32(&cursor);
	u32 filter_words = cursor_u32(&cursor);
	cursor_u32(&cursor);
	cursor_take_array(&cursor, filter_words, file->word_size);
	u64 last = 0;
	for (u32 i = 0; i < bucket_count && !cursor.failed; i++) {
		u32 first = cursor_u32(&cursor);
		last = MAX(last, first);
	}
	if (last < first_hashed)
		return first_hashed;
	cursor_take_array(&cursor, last - first_hashed, sizeof(u32));
	while (!(cursor_u32(&cursor) & 1) && !cursor.failed)
		last++;
	return cursor.failed ? 0 : last + 1;
}

static u64 count_symbols(const struct elf_file *file, const struct dynamic_table *table)
{
	if (!table->hash)
		return table->gnu_hash ? count_by_gnu_hash(file, table->gnu_hash) : 0;
	struct cursor chain_count = cursor_at(elf_bytes_from(file, table->hash), sizeof(u32));
	return cursor_u32(&chain_count);
}

static struct elf_section *imply(struct elf_file *file, const char *name, u32 type, u64 address,
				 u64 size)
{
	struct elf_section section = { .name = name, .type = type, .flags = SHF_ALLOC };
	section.address = address;
	section.size = size;
	section.bytes = bytes_within(elf_bytes_from(file, address), 0, size);
	vector_push(&file->sections, section);
	return vector_last(&file->sections);
}

static void imply_symbols(struct elf_file *file, struct bytes dynamic)
{
	struct dynamic_table table = read_dynamic_table(file, dynamic);
	u64 count = count_symbols(file, &table);
	size_t symbol_size = file->word_size == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
	u32 strings_index = file->sections.count;
	imply(file, ".dynstr", SHT_STRTAB, table.strings, table.strings_size);
	imply(file, ".dynsym", SHT_DYNSYM, table.symbols, count * symbol_size)->link =
		strings_index;
	if (table.versions)
		imply(file, ".gnu.version", SHT_GNU_versym, table.versions, count * sizeof(u16));
}

void elf_imply_sections(struct elf_file *file)
{
	imply(file, "", SHT_NULL, 0, 0);
	vector_each(segment, &file->segments) {
		u64 size = segment->bytes.size;
		if (segment->type == PT_DYNAMIC && !elf_section_of_type(file, SHT_DYNSYM)) {
			imply_symbols(file, segment->bytes);
		} else if (segment->type == PT_GNU_EH_FRAME) {
			imply(file, ".eh_frame_hdr", SHT_PROGBITS, segment->address, size);
		} else if (segment->type == PT_ARM_EXIDX && file->machine == EM_ARM) {
			imply(file, ".ARM.exidx", SHT_ARM_EXIDX, segment->address, size);
		} else if (segment->type == PT_NOTE) {
			struct elf_section *notes = imply(file, ".note", SHT_NOTE, 0, size);
			notes->bytes = segment->bytes;
			notes->alignment = segment->alignment;
		}
	}
}
