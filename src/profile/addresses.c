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
	} else if (event->kind == RECORD_MAPPING && !event->is_data) {
		u8 kind = profile->images.items[event->image].kind;
		if (kind != IMAGE_ELF && kind != IMAGE_VDSO)
			return;
		booked_mappings *mappings = mappings_of(book, profile, event->thread);
		vector_push(mappings,
			    (struct booked_mapping){ event->start, event->size,
						     kind == IMAGE_ELF ? event->offset : 0,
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
