/*
 * A mapped little-endian ELF file of either class. Its headers are copied out and checked, so that
 * every span of bytes given here lies inside the file.
 */
#pragma once

#include <elf.h>

#include "base/arena.h"
#include "base/build_id.h"
#include "base/cursor.h"
#include "base/vector.h"

struct elf_segment {
	u32 type, flags;
	u64 offset, address, alignment;
	u64 size; /* in the program's own file, which a debug file does not hold */
	struct bytes bytes;
};

struct elf_section {
	const char *name;
	u32 type, link;
	u64 flags, address, size, alignment;
	struct bytes bytes; /* empty for SHT_NOBITS, and where the file is cut short */
};

struct elf_file {
	struct bytes bytes;
	bool is_mapped;
	u16 type, machine;
	u8 word_size;
	u64 entry;
	struct build_id build_id;
	VECTOR(struct elf_segment) segments;
	/* Without section headers: those that the program headers and the dynamic table imply. */
	VECTOR(struct elf_section) sections;
	struct arena names;
};

/* Each gives NULL for what is not such a file. The descriptor may be closed afterwards. */
struct elf_file *elf_file_map(int fd);
/* `root` is as for file_open_regular(). */
struct elf_file *elf_file_open(int root, const char *path);
/* The bytes outlive the file. */
struct elf_file *elf_file_over(struct bytes bytes);
void elf_file_destroy(struct elf_file *file);

static inline void elf_file_destroy_indirect(struct elf_file **file)
{
	elf_file_destroy(*file);
}

#define AUTO_ELF_FILE CLEANUP(elf_file_destroy_indirect)

/* The first of that name or type that has bytes, or NULL. `file` may be NULL. */
const struct elf_section *elf_section_named(const struct elf_file *file, const char *name);
const struct elf_section *elf_section_of_type(const struct elf_file *file, u32 type);
/* Empty if there is no such section. */
struct bytes elf_bytes_named(const struct elf_file *file, const char *name);
struct bytes elf_linked_bytes(const struct elf_file *file, const struct elf_section *section);
bool elf_has_dwarf(const struct elf_file *file);
/* It has a program's symbols, but not its code. */
bool elf_is_debug_file(const struct elf_file *file);

bool elf_address_at(const struct elf_file *file, u64 offset, u64 *address);
bool elf_offset_at(const struct elf_file *file, u64 address, u64 *offset);
/* From this address to the end of its segment. */
struct bytes elf_bytes_from(const struct elf_file *file, u64 address);

struct bytes elf_file_note(const struct elf_file *file, const char *owner, u32 type);
/* As the file is now, which differs from `build_id` if it has been overwritten. */
struct build_id elf_read_build_id(const struct elf_file *file);

/* In elf_dynamic.c: fills `sections` from the program headers. */
void elf_imply_sections(struct elf_file *file);

static inline u64 cursor_word(struct cursor *cursor, u8 word_size)
{
	return word_size == 8 ? cursor_u64(cursor) : cursor_u32(cursor);
}

/* "" unless a whole string begins at this offset. */
static inline const char *text_at(struct bytes strings, u64 offset)
{
	struct cursor cursor = cursor_at(strings, offset);
	return cursor_text(&cursor);
}

/* Empty unless all of it is there. */
static inline struct bytes bytes_within(struct bytes whole, u64 offset, u64 size)
{
	struct cursor cursor = cursor_at(whole, offset);
	return cursor_bytes(&cursor, size);
}
