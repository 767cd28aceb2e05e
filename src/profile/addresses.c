#include "profile/addresses.h"

struct booked_mapping {
	u64 start, size, offset;
	u32 image;
};

typedef VECTOR(struct booked_mapping) booked_mappings;

void address_book_deinit(struct address_book *book)
{
	hash_map_each(entry, &book->processes) {
		vector_deinit((booked_mappings *)entry->value);
		free(entry->value);
	}
	pointer_map_deinit(&book->processes);
}

/* By pid, so that a process's entry makes way for the next that gets its pid. */
static u64 key_of(const struct profile *profile, u32 thread)
{
	return (u32)profile->threads.items[thread].pid;
}

static booked_mappings *mappings_of(struct address_book *book, const struct profile *profile,
				    u32 thread)
{
	void **mappings = pointer_map_insert(&book->processes, key_of(profile, thread), NULL);
	if (!*mappings)
		*mappings = NEW(booked_mappings);
	return *mappings;
}

static void note_fork(struct address_book *book, const struct profile *profile,
		      const struct task_event *event)
{
	const struct thread *child = &profile->threads.items[event->thread];
	if (child->pid != child->tid ||
	    child->pid == profile->threads.items[event->other_thread].pid)
		return;
	booked_mappings *mappings = mappings_of(book, profile, event->thread);
	mappings->count = 0;
	if (event->is_synthetic || !event->other_thread)
		return;
	const booked_mappings *inherited = mappings_of(book, profile, event->other_thread);
	vector_each(mapping, inherited)
		vector_push(mappings, *mapping);
}

void address_book_note(struct address_book *book, const struct profile *profile,
		       const struct task_event *event)
{
	if (event->kind == RECORD_FORK) {
		note_fork(book, profile, event);
	} else if (event->kind == RECORD_COMM && event->is_exec) {
		mappings_of(book, profile, event->thread)->count = 0;
	} else if (event->kind == RECORD_MAPPING) {
		u8 kind = profile->images.items[event->image].kind;
		bool is_code = !event->is_data && (kind == IMAGE_ELF || kind == IMAGE_VDSO);
		if (!is_code && !(book->keeps_data && event->thread))
			return;
		booked_mappings *mappings = mappings_of(book, profile, event->thread);
		vector_push(mappings,
			    (struct booked_mapping){ event->start, event->size,
						     kind == IMAGE_VDSO ? 0 : event->offset,
						     event->image });
	}
}

u64 address_book_find(const struct address_book *book, const struct profile *profile, u32 thread,
		      const struct frame *frame)
{
	u8 kind = profile->images.items[frame->image].kind;
	void *const *found = kind == IMAGE_ELF || kind == IMAGE_VDSO ?
				     pointer_map_find(&book->processes, key_of(profile, thread)) :
				     NULL;
	const booked_mappings *mappings = found ? *found : NULL;
	for (size_t i = mappings ? mappings->count : 0; i--;) {
		const struct booked_mapping *mapping = &mappings->items[i];
		if (mapping->image == frame->image &&
		    frame->offset - frame->is_return_address - mapping->offset < mapping->size)
			return mapping->start + (frame->offset - mapping->offset);
	}
	return frame->offset;
}

struct booked_place address_book_locate(const struct address_book *book,
					const struct profile *profile, u32 thread, u64 address)
{
	void *const *found = pointer_map_find(&book->processes, key_of(profile, thread));
	const booked_mappings *mappings = found ? *found : NULL;
	const size_t count = mappings ? mappings->count : 0;
	struct booked_place place = { 0 };
	for (size_t i = count; i-- && !place.image;) {
		const struct booked_mapping *mapping = &mappings->items[i];
		if (address - mapping->start < mapping->size)
			place = (struct booked_place){ .image = mapping->image,
						       .offset = address - mapping->start +
								 mapping->offset };
	}
	const struct profile_image *images = profile->images.items;
	for (size_t i = count; i-- && place.image && !place.code_image;) {
		u32 image = mappings->items[i].image;
		if (images[image].kind == IMAGE_ELF &&
		    images[image].path == images[place.image].path)
			place.code_image = image;
	}
	return place;
}
