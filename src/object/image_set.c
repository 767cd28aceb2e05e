#include <errno.h>
#include <unistd.h>

#include "base/output.h"
#include "object/image_state.h"

struct image_set *image_set_create(const struct naming_options *options)
{
	struct image_set *set = NEW(struct image_set);
	if (options)
		set->options = *options;
	if (set->options.symfs && !set->options.symfs[0])
		set->options.symfs = NULL;
	if (set->options.symfs && access(set->options.symfs, X_OK) < 0)
		warning("cannot search %s for programs: %s", set->options.symfs, strerror(errno));
	pthread_mutex_init(&set->lock, NULL);
	pthread_mutex_init(&set->kernel_lock, NULL);
	image_set_add(set, &(struct image_spec){ .kind = IMAGE_NONE, .path = "[unknown]" });
	return set;
}

void image_state_deinit(struct image_state *state)
{
	if (!state->spec.path)
		return;
	image_unload(state);
	pthread_mutex_destroy(&state->lock);
	free((void *)state->spec.path);
	if (state->holders)
		--*state->holders;
}

void image_set_destroy(struct image_set *set)
{
	if (!set)
		return;
	vector_each(state, &set->images) {
		image_state_deinit(*state);
		free(*state);
	}
	kernel_sources_destroy(set);
	generated_bodies_destroy(set->bodies);
	vector_deinit(&set->images);
	span_map_deinit(&set->ids);
	id_map_deinit(&set->live_ids);
	vector_deinit(&set->abandoned);
	vector_deinit(&set->vacant);
	arena_deinit(&set->keys);
	pthread_mutex_destroy(&set->lock);
	pthread_mutex_destroy(&set->kernel_lock);
	free(set);
}

static void write_key(struct output *key, const struct image_spec *spec)
{
	output_char(key, (char)spec->kind);
	if (spec->kind == IMAGE_NONE)
		return;
	output_bytes(key, spec->build_id.bytes, BUILD_ID_CAPACITY);
	output_u64(key, spec->kind == IMAGE_KERNEL || spec->kind == IMAGE_MODULE ? spec->start : 0);
	output_char(key, (char)spec->is_running);
	output_text(key, spec->path ? spec->path : "");
}

/* A blank one, with its id. */
static struct image_state *take_state(struct image_set *set)
{
	if (set->vacant.count)
		return set->images.items[set->vacant.items[--set->vacant.count]];
	struct image_state *state = NEW(struct image_state);
	state->image.id = set->images.count;
	vector_push(&set->images, state);
	return state;
}

static struct image_state *add_image(struct image_set *set, const struct image_spec *spec)
{
	struct image_state *state = take_state(set);
	state->set = set;
	state->spec = *spec;
	state->spec.path = text_copy(spec->path ? spec->path : "");
	if (spec->anchor)
		state->spec.anchor = arena_text(&set->keys, spec->anchor);
	if (!spec->live_key)
		state->spec.fd = state->spec.root = -1;
	else if (!spec->stamp.size)
		state->spec.stamp = file_stamp_of(spec->fd);
	state->image =
		(struct image){ state->image.id, spec->kind, state->spec.path, spec->build_id };
	pthread_mutexattr_t recursive;
	pthread_mutexattr_init(&recursive);
	pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
	pthread_mutex_init(&state->lock, &recursive);
	pthread_mutexattr_destroy(&recursive);
	return state;
}

struct image *image_set_add(struct image_set *set, const struct image_spec *spec)
{
	HOLD_LOCK(&set->lock);
	if (spec->kind == IMAGE_GENERATED)
		return &add_image(set, spec)->image;
	if (spec->live_key) {
		u32 *id = id_map_insert(&set->live_ids, (uintptr_t)spec->live_key, NULL);
		if (!*id)
			*id = add_image(set, spec)->image.id;
		return &set->images.items[*id]->image;
	}
	AUTO_OUTPUT struct output text = OUTPUT_IN_MEMORY;
	write_key(&text, spec);
	struct bytes key = { (const u8 *)text.data, text.size };
	const u32 *known = span_map_find(&set->ids, key);
	if (known)
		return &set->images.items[*known]->image;
	key.data = arena_copy(&set->keys, key.data, key.size);
	struct image *image = &add_image(set, spec)->image;
	*span_map_insert(&set->ids, key, NULL) = image->id;
	return image;
}

struct image *image_set_get(struct image_set *set, u32 id)
{
	HOLD_LOCK(&set->lock);
	return &set->images.items[id < set->images.count ? id : 0]->image;
}
