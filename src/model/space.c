#include "model/space.h"

#define MOST_UNSETTLED 256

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
	copy->settled = original->settled;
	if (copy->settled)
		copy->settled->references++;
	if (with_attachments)
		vector_each(attachment, &original->attachments)
			space_attach(copy, *attachment);
	return copy;
}

static void release_settled(struct settled_mappings *settled)
{
	if (!settled || --settled->references)
		return;
	vector_deinit(&settled->mappings);
	free(settled);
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
	release_settled(space->settled);
	free(space);
}

static size_t first_ending_after(const mapping_list *list, u64 address)
{
	size_t low = 0;
	for (size_t high = list->count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (list->items[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void insert(mapping_list *list, struct mapping mapping)
{
	vector_reserve(list, list->count + 2);
	struct mapping *all = list->items;
	size_t first = first_ending_after(list, mapping.start);
	size_t past = first;
	while (past < list->count && all[past].start < mapping.end)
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
	memmove(all + first + count, all + past, (list->count - past) * sizeof *all);
	memcpy(all + first, pieces, count * sizeof *all);
	list->count = list->count + count - (past - first);
}

static bool is_hidden(const struct address_space *space, const struct mapping *settled)
{
	return mapping_list_find(&space->mappings, settled->start);
}

void space_map(struct address_space *space, struct mapping mapping)
{
	if (mapping.start >= mapping.end)
		return;
	const mapping_list *settled = space->settled ? &space->settled->mappings : NULL;
	for (size_t i = settled ? first_ending_after(settled, mapping.start) : 0;
	     settled && i < settled->count && settled->items[i].start < mapping.end; i++)
		if (!is_hidden(space, &settled->items[i]))
			insert(&space->mappings, settled->items[i]);
	insert(&space->mappings, mapping);
}

void space_list(const struct address_space *space, mapping_list *list)
{
	size_t taken = 0;
	const mapping_list *recent = &space->mappings;
	for (size_t i = 0; space->settled && i < space->settled->mappings.count; i++) {
		const struct mapping *mapping = &space->settled->mappings.items[i];
		for (; taken < recent->count && recent->items[taken].start <= mapping->start;
		     taken++)
			vector_push(list, recent->items[taken]);
		if (!taken || recent->items[taken - 1].end <= mapping->start)
			vector_push(list, *mapping);
	}
	for (; taken < recent->count; taken++)
		vector_push(list, recent->items[taken]);
}

void space_settle(struct address_space *space)
{
	if (space->mappings.count < MOST_UNSETTLED)
		return;
	struct settled_mappings *settled = NEW(struct settled_mappings);
	settled->references = 1;
	space_list(space, &settled->mappings);
	release_settled(space->settled);
	space->settled = settled;
	space->mappings.count = 0;
}

const struct mapping *space_find_image(const struct address_space *space, const struct image *image)
{
	const struct mapping *found = NULL;
	if (space->settled)
		vector_each(mapping, &space->settled->mappings)
			if (mapping->image == image && !is_hidden(space, mapping))
				found = mapping;
	vector_each(mapping, &space->mappings)
		if (mapping->image == image)
			found = mapping;
	return found;
}
