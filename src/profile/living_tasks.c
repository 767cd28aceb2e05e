#include "profile/living_tasks.h"

#include "profile/copier.h"

struct living_process {
	struct id_map rows; /* by tid; never empty */
	struct address_space *code, *data;
};

static void destroy_process(struct living_process *process)
{
	id_map_deinit(&process->rows);
	space_destroy(process->code);
	space_destroy(process->data);
	free(process);
}

void living_tasks_deinit(struct living_tasks *tasks)
{
	hash_map_each(entry, &tasks->processes)
		destroy_process(entry->value);
	pointer_map_deinit(&tasks->processes);
	vector_each(image, &tasks->images)
		free(*image);
	vector_deinit(&tasks->images);
	pointer_map_deinit(&tasks->images_by_id);
	vector_deinit(&tasks->kernel_mappings);
}

static struct living_process *find_process(const struct living_tasks *tasks, s32 pid)
{
	void *const *found = pointer_map_find(&tasks->processes, (u32)pid);
	return found ? *found : NULL;
}

/* In the place of any other with this pid. `origin` may be NULL. */
static struct living_process *start_process(struct living_tasks *tasks, s32 pid,
					    const struct living_process *origin)
{
	struct living_process *process = NEW(struct living_process);
	process->code = origin ? space_copy(origin->code, false) : space_create();
	process->data = origin ? space_copy(origin->data, false) : space_create();
	void **slot = pointer_map_insert(&tasks->processes, (u32)pid, NULL);
	if (*slot)
		destroy_process(*slot);
	return *slot = process;
}

static void end_thread(struct living_tasks *tasks, const struct thread *thread)
{
	struct living_process *process = find_process(tasks, thread->pid);
	if (!process || !id_map_remove(&process->rows, (u32)thread->tid) || process->rows.count)
		return;
	pointer_map_remove(&tasks->processes, (u32)thread->pid);
	destroy_process(process);
}

static struct image *image_with_id(struct living_tasks *tasks, u32 id)
{
	void **image = pointer_map_insert(&tasks->images_by_id, id, NULL);
	if (!*image) {
		*image = duplicate(&(struct image){ .id = id }, sizeof(struct image));
		vector_push(&tasks->images, *image);
	}
	return *image;
}

static void add_mapping(struct living_tasks *tasks, struct living_process *process,
			const struct task_event *event)
{
	struct address_space *space = event->is_data ? process->data : process->code;
	space_map(space, (struct mapping){ event->start, event->start + event->size,
					   event->start - event->offset,
					   image_with_id(tasks, event->image) });
	space_settle(space);
}

/* The kernel's own mapping lies under those of its modules, so these are kept as they came. */
static void add_kernel_mapping(struct living_tasks *tasks, const struct task_event *event)
{
	vector_each(known, &tasks->kernel_mappings) {
		if (known->start == event->start) {
			*known = *event;
			return;
		}
	}
	vector_push(&tasks->kernel_mappings, *event);
}

void living_tasks_note(struct living_tasks *tasks, const struct profile *profile,
		       const struct task_event *event)
{
	const struct thread *thread = &profile->threads.items[event->thread];
	bool is_mapping = event->kind == RECORD_MAPPING && tasks->follows_mappings;
	if (is_mapping && !event->thread)
		add_kernel_mapping(tasks, event);
	if (event->kind == RECORD_EXIT)
		end_thread(tasks, thread);
	if (!event->thread ||
	    !(is_mapping || event->kind == RECORD_COMM || event->kind == RECORD_FORK))
		return;
	struct living_process *process = find_process(tasks, thread->pid);
	s32 parent = profile->threads.items[event->other_thread].pid;
	if (event->kind == RECORD_FORK && thread->pid == thread->tid && thread->pid != parent)
		process = start_process(tasks, thread->pid,
					event->is_synthetic ? NULL : find_process(tasks, parent));
	else if (!process || event->is_exec)
		process = start_process(tasks, thread->pid, NULL);
	*id_map_insert(&process->rows, (u32)thread->tid, NULL) = event->thread;
	if (is_mapping)
		add_mapping(tasks, process, event);
}

static void mark_images(const struct address_space *space, bool *is_mapped)
{
	AUTO_VECTOR mapping_list mappings = { 0 };
	space_list(space, &mappings);
	vector_each(mapping, &mappings)
		is_mapped[mapping->image->id] = true;
}

static void move_images(struct living_tasks *tasks, struct profile_copier *copier,
			const bool *is_mapped)
{
	size_t kept = 0;
	pointer_map_clear(&tasks->images_by_id);
	vector_each(image, &tasks->images) {
		if (!is_mapped[(*image)->id]) {
			free(*image);
			continue;
		}
		(*image)->id = profile_copy_image(copier, (*image)->id);
		*pointer_map_insert(&tasks->images_by_id, (*image)->id, NULL) = *image;
		tasks->images.items[kept++] = *image;
	}
	tasks->images.count = kept;
}

void living_tasks_move(struct living_tasks *tasks, struct profile_copier *copier)
{
	AUTO_FREE bool *is_mapped = NEW_ARRAY(bool, copier->from->images.count);
	hash_map_each(entry, &tasks->processes) {
		struct living_process *process = entry->value;
		hash_map_each(row, &process->rows)
			row->value = profile_copy_thread(copier, row->value);
		mark_images(process->code, is_mapped);
		mark_images(process->data, is_mapped);
	}
	move_images(tasks, copier, is_mapped);
	vector_each(mapping, &tasks->kernel_mappings)
		mapping->image = profile_copy_image(copier, mapping->image);
}

/* `event` has the fields that the mappings share. */
static struct error *restate_space(const struct address_space *space, struct task_event event,
				   struct profile *profile, struct sink *sink)
{
	AUTO_VECTOR mapping_list mappings = { 0 };
	space_list(space, &mappings);
	vector_each(mapping, &mappings) {
		event.image = mapping->image->id;
		event.start = mapping->start;
		event.size = mapping->end - mapping->start;
		event.offset = mapping->start - mapping->bias;
		TRY(sink->task_event(sink, profile, &event));
	}
	return NULL;
}

struct error *living_tasks_restate(const struct living_tasks *tasks, u64 time,
				   struct profile *profile, struct sink *sink)
{
	vector_each(mapping, &tasks->kernel_mappings) {
		struct task_event event = *mapping;
		event.time = time;
		TRY(sink->task_event(sink, profile, &event));
	}
	hash_map_each(entry, &tasks->processes) {
		const struct living_process *process = entry->value;
		struct task_event event = { RECORD_COMM, time, .cpu = -1 };
		hash_map_each(row, &process->rows) {
			event.thread = row->value;
			TRY(sink->task_event(sink, profile, &event));
		}
		event.kind = RECORD_MAPPING;
		TRY(restate_space(process->code, event, profile, sink));
		event.is_data = true;
		TRY(restate_space(process->data, event, profile, sink));
	}
	return NULL;
}
