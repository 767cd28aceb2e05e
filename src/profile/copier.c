#include "profile/copier.h"

size_t profile_table_bytes(const struct profile *profile)
{
	return 32 * profile->stacks.count + 96 * profile->frames.count +
	       48 * profile->threads.count + 96 * profile->strings.strings.count;
}

void profile_copier_deinit(struct profile_copier *copier)
{
	vector_deinit(&copier->threads);
	vector_deinit(&copier->frames);
	vector_deinit(&copier->stacks);
	vector_deinit(&copier->path);
	id_map_deinit(&copier->identities);
	id_map_deinit(&copier->processes);
}

u32 profile_copy_string(struct profile_copier *copier, u32 string)
{
	return string_pool_add(&copier->to->strings, profile_text(copier->from, string));
}

u32 profile_copy_image(struct profile_copier *copier, u32 id)
{
	const struct profile_image *image = &copier->from->images.items[id];
	u32 copy = profile_add_image(copier->to, image->kind,
				     profile_text(copier->from, image->path), &image->build_id);
	copier->to->images.items[copy].trouble = image->trouble;
	return copy;
}

u32 profile_copy_function(struct profile_copier *copier, u32 id)
{
	struct function function = copier->from->functions.items[id];
	function.name = profile_copy_string(copier, function.name);
	function.image = profile_copy_image(copier, function.image);
	return profile_add_function(copier->to, function);
}

u32 profile_copy_frame(struct profile_copier *copier, u32 id)
{
	u32 *copy = vector_at(&copier->frames, id);
	if (*copy || !id)
		return *copy;
	struct frame frame = copier->from->frames.items[id];
	AUTO_FREE struct location *locations = duplicate(frame_locations(copier->from, &frame),
							 frame.location_count * sizeof *locations);
	for (size_t i = 0; i < frame.location_count; i++) {
		locations[i].function = profile_copy_function(copier, locations[i].function);
		locations[i].file = profile_copy_string(copier, locations[i].file);
	}
	frame.image = profile_copy_image(copier, frame.image);
	return *copy = profile_add_frame(copier->to, frame, locations, frame.location_count);
}

u32 profile_copy_stack(struct profile_copier *copier, u32 id)
{
	const struct stack *stacks = copier->from->stacks.items;
	vector_resize(&copier->stacks, copier->from->stacks.count);
	for (; id && !copier->stacks.items[id]; id = stacks[id].parent)
		vector_push(&copier->path, id);
	u32 copy = copier->stacks.items[id];
	while (copier->path.count) {
		id = copier->path.items[--copier->path.count];
		copy = profile_add_stack(copier->to, copy,
					 profile_copy_frame(copier, stacks[id].frame));
		copier->stacks.items[id] = copy;
	}
	return copy;
}

u32 profile_copy_thread(struct profile_copier *copier, u32 id)
{
	u32 *copy = vector_at(&copier->threads, id);
	if (*copy || !id)
		return *copy;
	const struct profile *from = copier->from;
	const struct thread *thread = &from->threads.items[id];
	const struct container *container = &from->containers.items[thread->container];
	struct thread row = { thread->pid, thread->tid, profile_copy_string(copier, thread->name) };
	row.container = profile_add_container(copier->to, profile_text(from, container->id),
					      profile_text(from, container->name));
	u32 *identity = id_map_insert(&copier->identities, thread->identity, NULL);
	u32 *process = id_map_insert(&copier->processes, thread->process, NULL);
	row.identity = *identity = *identity ? *identity : copier->to->threads.count;
	row.process = *process = *process ? *process : row.identity;
	return *copy = profile_add_thread(copier->to, row);
}
