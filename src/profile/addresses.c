#include "profile/addresses.h"

struct booked_mapping {
	u64 start, size, offset;
	u32 image;
	u32 earlier; /* 1 + the index of the image's mapping before this one, or 0 */
};

struct booked_process {
	VECTOR(struct booked_mapping) mappings;
	struct id_map latest; /* by image: 1 + the index of its last mapping */
};

static void clear_mappings(struct booked_process *process)
{
	process->mappings.count = 0;
	id_map_deinit(&process->latest);
}

static void add_mapping(struct booked_process *process, struct booked_mapping mapping)
{
	u32 *latest = id_map_insert(&process->latest, mapping.image, NULL);
	mapping.earlier = *latest;
	vector_push(&process->mappings, mapping);
	*latest = process->mappings.count;
}

void address_book_deinit(struct address_book *book)
{
	hash_map_each(entry, &book->processes) {
		struct booked_process *process = entry->value;
		vector_deinit(&process->mappings);
		id_map_deinit(&process->latest);
		free(process);
	}
	pointer_map_deinit(&book->processes);
}

/* By pid, so that a process's entry makes way for the next that gets its pid. */
static u64 key_of(const struct profile *profile, u32 thread)
{
	return (u32)profile->threads.items[thread].pid;
}

static struct booked_process *process_of(struct address_book *book, const struct profile *profile,
					 u32 thread)
{
	void **process = pointer_map_insert(&book->processes, key_of(profile, thread), NULL);
	if (!*process)
		*process = NEW(struct booked_process);
	return *process;
}

static void note_fork(struct address_book *book, const struct profile *profile,
		      const struct task_event *event)
{
	const struct thread *child = &profile->threads.items[event->thread];
	if (child->pid != child->tid ||
	    child->pid == profile->threads.items[event->other_thread].pid)
		return;
	struct booked_process *process = process_of(book, profile, event->thread);
	clear_mappings(process);
	if (event->is_synthetic || !event->other_thread)
		return;
	const struct booked_process *parent = process_of(book, profile, event->other_thread);
	vector_each(mapping, &parent->mappings)
		add_mapping(process, *mapping);
}

void address_book_note(struct address_book *book, const struct profile *profile,
		       const struct task_event *event)
{
	if (event->kind == RECORD_FORK) {
		note_fork(book, profile, event);
	} else if (event->kind == RECORD_COMM && event->is_exec) {
		clear_mappings(process_of(book, profile, event->thread));
	} else if (event->kind == RECORD_MAPPING && !event->is_data) {
		u8 kind = profile->images.items[event->image].kind;
		if (kind != IMAGE_ELF && kind != IMAGE_VDSO)
			return;
		add_mapping(process_of(book, profile, event->thread),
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
	const struct booked_process *process = found ? *found : NULL;
	const u32 *latest = process ? id_map_find(&process->latest, frame->image) : NULL;
	for (u32 number = latest ? *latest : 0; number;) {
		const struct booked_mapping *mapping = &process->mappings.items[number - 1];
		if (frame->offset - frame->is_return_address - mapping->offset < mapping->size)
			return mapping->start + (frame->offset - mapping->offset);
		number = mapping->earlier;
	}
	return frame->offset;
}
