#include "model/space.h"

struct address_space *space_create(void)
{
	return NEW(struct address_space);
}

void space_attach(struct address_space *space, struct attachment *attachment)
{
	attachment->references++;
	vector_push(&space->attachments, attachment);
}

struct address_space *space_copy(const struct address_space *original, bool with_attachments)
{
	struct address_space *copy = space_create();
	vector_reserve(&copy->mappings, original->mappings.count + 2);
	vector_each(mapping, &original->mappings)
		vector_push(&copy->mappings, *mapping);
	if (with_attachments)
		vector_each(attachment, &original->attachments)
			space_attach(copy, *attachment);
	return copy;
}

void space_destroy(struct address_space *space)
{
	if (!space)
		return;
	vector_each(attachment, &space->attachments)
		if (--(*attachment)->references == 0)
			(*attachment)->destroy(*attachment);
	vector_deinit(&space->attachments);
	vector_deinit(&space->mappings);
	free(space);
}

static size_t first_ending_after(const struct address_space *space, u64 address)
{
	size_t low = 0;
	for (size_t high = space->mappings.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (space->mappings.items[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void space_map(struct address_space *space, struct mapping mapping)
{
	if (mapping.start >= mapping.end)
		return;
	vector_reserve(&space->mappings, space->mappings.count + 2);
	struct mapping *all = space->mappings.items;
	size_t first = first_ending_after(space, mapping.start);
	size_t past = first;
	while (past < space->mappings.count && all[past].start < mapping.end)
		past++;

	struct mapping pieces[3];
	size_t count = 0;
	if (first < past && all[first].start < mapping.start) {
		pieces[count] = all[first];
		pieces[count++].end = mapping.start;
	}
	pieces[count++] = mapping;
	if (first < past && all[past - 1].end > mapping.end) {
		pieces[count] = all[past - 1];
		pieces[count++].start = mapping.end;
	}
	memmove(all + first + count, all + past, (space->mappings.count - past) * sizeof *all);
	memcpy(all + first, pieces, count * sizeof *all);
	space->mappings.count = space->mappings.count + count - (past - first);
}
