/*
 * A debug section, inflated only as far as it is read. Most profiles need a few units near the
 * start of a library's debug information, or none of a section at all.
 */
#pragma once

#include "object/elf_file.h"

/* A zeroed one is empty. Bytes that have been given out never move. For one thread at a time. */
struct lazy_section {
	struct bytes ready;
	u64 size; /* when whole; lowered to what is ready if the rest is damaged */
	struct bytes compressed;
	u32 method; /* ELFCOMPRESS_ */
	size_t mapped_size;
	struct z_stream_s *stream;
	char *cache_name; /* NULL unless it is kept between runs */
	struct build_id cache_owner;
	struct bytes cached; /* the mapping that holds `ready`, if it came from there */
};

/* `name` begins with ".debug_"; the older ".zdebug_" form is found too. `file` may be NULL. */
void lazy_section_init(struct lazy_section *section, const struct elf_file *file, const char *name);
void lazy_section_deinit(struct lazy_section *section);
/* Once it has been inflated whole, later runs take it from the private cache under this name. */
void lazy_section_keep(struct lazy_section *section, const char *name,
		       const struct build_id *owner);
void lazy_section_inflate(struct lazy_section *section, u64 end);

/* A cursor at `offset` with at least `size` bytes ahead, if the section has them. */
static inline struct cursor lazy_section_at(struct lazy_section *section, u64 offset, u64 size)
{
	if (section->ready.size < section->size && offset < section->size)
		lazy_section_inflate(section, offset + MIN(size, section->size - offset));
	return cursor_at(section->ready, offset);
}

/* "" unless a whole string begins there. */
const char *lazy_section_text(struct lazy_section *section, u64 offset);
