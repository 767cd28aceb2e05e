#include "base/build_id.h"

#include <elf.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/file.h"

#define MOST_SEGMENTS 64

struct bytes elf_find_note(struct bytes notes, u64 alignment, const char *owner, u32 type)
{
	const size_t owner_size = strlen(owner) + 1;
	alignment = alignment == 8 ? 8 : 4;
	for (u64 offset = 0; offset < notes.size;) {
		struct cursor header = cursor_at(notes, offset);
		u32 name_size = cursor_u32(&header);
		u32 size = cursor_u32(&header);
		u32 found_type = cursor_u32(&header);
		const u8 *name = cursor_take(&header, name_size);
		if (header.failed)
			break;
		offset = align_up(header.at - notes.data, alignment);
		if (found_type == type && name_size >= owner_size &&
		    memcmp(name, owner, owner_size) == 0) {
			struct cursor body = cursor_at(notes, offset);
			return cursor_bytes(&body, size);
		}
		offset = align_up(offset + size, alignment);
	}
	return (struct bytes){ 0 };
}

struct build_id build_id_of_notes(const char *path)
{
	u8 notes[4096];
	AUTO_CLOSE int fd = file_open_regular(-1, path);
	ssize_t size = fd < 0 ? 0 : file_read_all(fd, notes, sizeof notes);
	struct bytes note =
		elf_find_note((struct bytes){ notes, MAX(size, 0) }, 4, "GNU", NT_GNU_BUILD_ID);
	return build_id_from(note.data, note.size);
}

static bool read_segment(int fd, const Elf64_Ehdr *header, size_t index, Elf64_Phdr *segment)
{
	if (header->e_ident[EI_CLASS] == ELFCLASS64)
		return index < header->e_phnum &&
		       pread(fd, segment, sizeof *segment,
			     (off_t)(header->e_phoff + index * sizeof *segment)) == sizeof *segment;
	Elf32_Ehdr narrow_header;
	Elf32_Phdr narrow;
	memcpy(&narrow_header, header, sizeof narrow_header);
	if (index >= narrow_header.e_phnum ||
	    pread(fd, &narrow, sizeof narrow,
		  (off_t)(narrow_header.e_phoff + index * sizeof narrow)) != sizeof narrow)
		return false;
	*segment = (Elf64_Phdr){ .p_type = narrow.p_type,
				 .p_offset = narrow.p_offset,
				 .p_filesz = narrow.p_filesz,
				 .p_align = narrow.p_align };
	return true;
}

struct build_id build_id_of_elf(int fd)
{
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	if (pread(fd, &header, sizeof header, 0) != sizeof header)
		return (struct build_id){ 0 };
	for (size_t i = 0; i < MOST_SEGMENTS && read_segment(fd, &header, i, &segment); i++) {
		u8 notes[4096];
		if (segment.p_type != PT_NOTE)
			continue;
		ssize_t size = pread(fd, notes, MIN(segment.p_filesz, sizeof notes),
				     (off_t)segment.p_offset);
		struct bytes note = elf_find_note((struct bytes){ notes, MAX(size, 0) },
						  segment.p_align, "GNU", NT_GNU_BUILD_ID);
		if (note.size)
			return build_id_from(note.data, note.size);
	}
	return (struct build_id){ 0 };
}
