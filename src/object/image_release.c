#include "object/image_release.h"

#include "object/image_state.h"

void image_hold_file(struct image *image, atomic_uint *holders)
{
	struct image_state *state = state_of(image);
	state->is_used = true;
	if (state->holders)
		return;
	state->holders = holders;
	++*holders;
	state->set->newcomers++;
}

void image_abandon(struct image *image)
{
	struct image_set *set = state_of(image)->set;
	HOLD_LOCK(&set->lock);
	vector_push(&set->abandoned, image->id);
	set->newcomers++;
}

void image_mark_used(struct image *image)
{
	state_of(image)->is_used = true;
}

size_t image_set_newcomers(struct image_set *set)
{
	return set->newcomers;
}

void image_set_take_unused(struct image_set *set, u32_vector *ids)
{
	HOLD_LOCK(&set->lock);
	size_t first = ids->count;
	hash_map_each(entry, &set->live_ids) {
		struct image_state *state = set->images.items[entry->value];
		if (state->holders && !state->is_used)
			vector_push(ids, entry->value);
		state->is_used = false;
	}
	for (size_t i = first; i < ids->count; i++)
		id_map_remove(&set->live_ids,
			      (uintptr_t)set->images.items[ids->items[i]]->spec.live_key);
	vector_each(id, &set->abandoned)
		vector_push(ids, *id);
	set->abandoned.count = 0;
	set->newcomers = 0;
}

void image_set_release(struct image_set *set, const u32_vector *ids)
{
	set->generation++;
	vector_each(id, ids) {
		struct image_state *state = state_of(image_set_get(set, *id));
		generated_bodies_forget(state);
		image_state_deinit(state);
		HOLD_LOCK(&set->lock);
		*state = (struct image_state){ .image.id = *id, .set = set };
		vector_push(&set->vacant, *id);
	}
}

unsigned image_set_generation(struct image_set *set)
{
	return set->generation;
}
