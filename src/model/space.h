/*
 * One version of a process's executable mappings. Workers read a version without a lock, so once a
 * sample has used it ("pinned"), a change makes a new version and retires the old.
 */
#pragma once

#include <stdatomic.h>

#include "object/image.h"

struct mapping {
	u64 start, end;
	u64 bias; /* address - bias = the offset in the image */
	struct image *image;
};

/* Something that belongs to a process until it execs or ends, such as a runtime's stepper. */
struct attachment {
	atomic_uint references;
	/* On any thread, when the last version that has it is gone. */
	void (*destroy)(struct attachment *attachment);
};

/* Sorted, and not overlapping. */
typedef VECTOR(struct mapping) mapping_list;

/* Versions share these, so that a new one costs little however many mappings there are. */
struct settled_mappings {
	atomic_uint references;
	mapping_list mappings;
};

struct address_space {
	/* All, unless some have settled. These hide a settled one either wholly or not at all. */
	mapping_list mappings;
	struct settled_mappings *settled; /* mostly NULL */
	VECTOR(struct attachment *) attachments;
	bool is_pinned;
};

struct address_space *space_create(void);
struct address_space *space_copy(const struct address_space *original, bool with_attachments);
void space_destroy(struct address_space *space);
/* Replaces whatever it overlaps. */
void space_map(struct address_space *space, struct mapping mapping);
void space_attach(struct address_space *space, struct attachment *attachment);
/* Settles the mappings, if there are many. */
void space_settle(struct address_space *space);
/* Appends every mapping, in order. */
void space_list(const struct address_space *space, mapping_list *list);
/* One of the image's mappings, or NULL. */
const struct mapping *space_find_image(const struct address_space *space,
				       const struct image *image);

static inline const struct mapping *mapping_list_find(const mapping_list *list, u64 address)
{
	const struct mapping *found = list->items;
	size_t count = list->count;
	if (!count)
		return NULL;
	for (; count > 1; count -= count / 2)
		found += found[count / 2].start <= address ? count / 2 : 0;
	return address >= found->start && address < found->end ? found : NULL;
}

static inline const struct mapping *space_find(const struct address_space *space, u64 address)
{
	const struct mapping *found = mapping_list_find(&space->mappings, address);
	return found || !space->settled ? found :
					  mapping_list_find(&space->settled->mappings, address);
}
