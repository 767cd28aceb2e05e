#include "object/elf_file.h"

#include "base/file.h"
#include "base/text.h"

#define LONGEST_SECTION_NAME 64

struct header_table {
	u64 offset, count;
	u16 entry_size;
};

static struct cursor table_entries(const struct elf_file *file, const struct header_table *table)
{
	struct cursor cursor = cursor_at(file->bytes, table->offset);
	return cursor_split(&cursor, MIN(table->count, UINT32_MAX) * table->entry_size);
}

static void read_segments(struct elf_file *file, const struct header_table *table)
{
	const u8 word = file->word_size;
	if (table->entry_size != (word == 8 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr)))
		return;
	for (struct cursor entries = table_entries(file, table); cursor_left(&entries);) {
		struct elf_segment segment = { .type = cursor_u32(&entries) };
		if (word == 8)
			segment.flags = cursor_u32(&entries);
		segment.offset = cursor_word(&entries, word);
		segment.address = cursor_word(&entries, word);
		cursor_word(&entries, word);
		u64 size = cursor_word(&entries, word);
		u64 memory_size = cursor_word(&entries, word);
		if (word == 4)
			segment.flags = cursor_u32(&entries);
		segment.alignment = cursor_word(&entries, word);
		struct cursor contents = cursor_at(file->bytes, segment.offset);
		segment.bytes = cursor_bytes(&contents, MIN(size, cursor_left(&contents)));
		segment.size = segment.flags & PF_W ? segment.bytes.size : memory_size;
		vector_push(&file->segments, segment);
	}
}

static struct elf_section read_section(const struct elf_file *file, struct cursor *entry, u32 *name)
{
	const u8 word = file->word_size;
	*name = cursor_u32(entry);
	struct elf_section section = { .type = cursor_u32(entry) };
	section.flags = cursor_word(entry, word);
	section.address = cursor_word(entry, word);
	u64 offset = cursor_word(entry, word);
	section.size = cursor_word(entry, word);
	section.link = cursor_u32(entry);
	cursor_u32(entry);
	section.alignment = cursor_word(entry, word);
	cursor_word(entry, word);
	if (section.type != SHT_NOBITS && section.type != SHT_NULL)
		section.bytes = bytes_within(file->bytes, offset, section.size);
	return section;
}

static void read_sections(struct elf_file *file, struct header_table table, u32 names_index)
{
	size_t expected = file->word_size == 8 ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
	if (!table.offset || table.entry_size != expected)
		return;
	/* Section 0 holds the numbers that are too large for the file's header. */
	u32 name;
	struct cursor entry = cursor_at(file->bytes, table.offset);
	struct elf_section first = read_section(file, &entry, &name);
	if (!table.count)
		table.count = first.size;
	if (names_index == SHN_XINDEX)
		names_index = first.link;

	struct cursor entries = table_entries(file, &table);
	entry = entries;
	cursor_take_array(&entry, names_index, table.entry_size);
	struct bytes names = read_section(file, &entry, &name).bytes;
	while (cursor_left(&entries)) {
		struct elf_section section = read_section(file, &entries, &name);
		const char *text = text_at(names, name);
		section.name =
			arena_text_sized(&file->names, text, strnlen(text, LONGEST_SECTION_NAME));
		vector_push(&file->sections, section);
	}
}

/*
 * A debug file's segments have offsets of their own. The program's follow from how linkers pack
 * them: each at the first free offset that equals its address modulo its alignment. That holds
 * until the first writable one, whose size in the file is lost.
 */
static void restore_offsets(struct elf_file *file)
{
	u64 end = 0;
	bool is_known = true;
	vector_each(segment, &file->segments) {
		if (segment->type != PT_LOAD)
			continue;
		is_known &= !(segment->flags & PF_W) && segment->alignment > 1;
		segment->bytes = (struct bytes){ 0 };
		segment->size = is_known ? segment->size : 0;
		segment->offset = end + ((segment->address - end) & (segment->alignment - 1));
		end = segment->offset + segment->size;
	}
}

struct elf_file *elf_file_over(struct bytes bytes)
{
	struct cursor header = cursor_at(bytes, 0);
	const u8 *identity = cursor_take(&header, EI_NIDENT);
	if (bytes.size < sizeof(Elf64_Ehdr) || memcmp(identity, ELFMAG, SELFMAG) != 0 ||
	    identity[EI_DATA] != ELFDATA2LSB ||
	    (identity[EI_CLASS] != ELFCLASS32 && identity[EI_CLASS] != ELFCLASS64))
		return NULL;
	struct elf_file *file = NEW(struct elf_file);
	file->bytes = bytes;
	file->word_size = identity[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	file->type = cursor_u16(&header);
	file->machine = cursor_u16(&header);
	cursor_u32(&header);
	file->entry = cursor_word(&header, file->word_size);
	struct header_table segments = { .offset = cursor_word(&header, file->word_size) };
	struct header_table sections = { .offset = cursor_word(&header, file->word_size) };
	cursor_take(&header, sizeof(u32) + sizeof(u16));
	segments.entry_size = cursor_u16(&header);
	segments.count = cursor_u16(&header);
	sections.entry_size = cursor_u16(&header);
	sections.count = cursor_u16(&header);
	read_segments(file, &segments);
	read_sections(file, sections, cursor_u16(&header));
	if (!file->sections.count)
		elf_imply_sections(file);
	if (elf_is_debug_file(file))
		restore_offsets(file);
	file->build_id = elf_read_build_id(file);
	return file;
}

struct elf_file *elf_file_map(int fd)
{
	struct bytes contents;
	error_destroy(file_map(fd, "an ELF file", &contents));
	struct elf_file *file = elf_file_over(contents);
	if (file)
		file->is_mapped = true;
	else
		file_unmap(&contents);
	return file;
}

struct elf_file *elf_file_open(int root, const char *path)
{
	AUTO_CLOSE int fd = file_open_regular(root, path);
	return fd < 0 ? NULL : elf_file_map(fd);
}

void elf_file_destroy(struct elf_file *file)
{
	if (!file)
		return;
	if (file->is_mapped)
		file_unmap(&file->bytes);
	vector_deinit(&file->segments);
	vector_deinit(&file->sections);
	arena_deinit(&file->names);
	free(file);
}

const struct elf_section *elf_section_named(const struct elf_file *file, const char *name)
{
	if (!file)
		return NULL;
	vector_each(section, &file->sections)
		if (section->bytes.size && text_equal(section->name, name))
			return section;
	return NULL;
}

const struct elf_section *elf_section_of_type(const struct elf_file *file, u32 type)
{
	if (!file)
		return NULL;
	vector_each(section, &file->sections)
		if (section->bytes.size && section->type == type)
			return section;
	return NULL;
}

struct bytes elf_bytes_named(const struct elf_file *file, const char *name)
{
	const struct elf_section *section = elf_section_named(file, name);
	return section ? section->bytes : (struct bytes){ 0 };
}

struct bytes elf_linked_bytes(const struct elf_file *file, const struct elf_section *section)
{
	if (section->link >= file->sections.count)
		return (struct bytes){ 0 };
	return file->sections.items[section->link].bytes;
}

bool elf_has_dwarf(const struct elf_file *file)
{
	return elf_section_named(file, ".debug_info") || elf_section_named(file, ".zdebug_info");
}

bool elf_is_debug_file(const struct elf_file *file)
{
	vector_each(section, &file->sections)
		if (section->type == SHT_NOBITS && section->flags & SHF_EXECINSTR &&
		    text_equal(section->name, ".text"))
			return true;
	return false;
}

bool elf_address_at(const struct elf_file *file, u64 offset, u64 *address)
{
	vector_each(segment, &file->segments)
		if (segment->type == PT_LOAD && offset - segment->offset < segment->size) {
			*address = offset - segment->offset + segment->address;
			return true;
		}
	return false;
}

struct bytes elf_bytes_from(const struct elf_file *file, u64 address)
{
	vector_each(segment, &file->segments) {
		u64 skipped = address - segment->address;
		if (segment->type == PT_LOAD && skipped < segment->bytes.size)
			return bytes_within(segment->bytes, skipped, segment->bytes.size - skipped);
	}
	return (struct bytes){ 0 };
}

bool elf_offset_at(const struct elf_file *file, u64 address, u64 *offset)
{
	struct bytes rest = elf_bytes_from(file, address);
	if (rest.size)
		*offset = rest.data - file->bytes.data;
	return rest.size != 0;
}

struct bytes elf_file_note(const struct elf_file *file, const char *owner, u32 type)
{
	struct bytes note = { 0 };
	vector_each(section, &file->sections)
		if (!note.size && section->type == SHT_NOTE)
			note = elf_find_note(section->bytes, section->alignment, owner, type);
	return note;
}

struct build_id elf_read_build_id(const struct elf_file *file)
{
	struct bytes note = elf_file_note(file, "GNU", NT_GNU_BUILD_ID);
	return build_id_from(note.data, note.size);
}
