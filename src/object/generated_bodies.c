/* The code that runtimes handed over, in case it turns out to be among the hottest. */
#include "base/text.h"
#include "object/image_body.h"
#include "object/image_state.h"

/* Reading a body costs about as much as the runtime spends in one sample. */
#define SAMPLES_BEFORE_READING 12
#define MOST_COUNTERS 16384
#define MOST_BODY_MEMORY (16 * MIB)

struct kept_body {
	struct image_state *image;
	struct body body;
	bool is_ambiguous; /* other code of the same name was at its address too */
};

/* For a whole image set, so that the limits hold however many processes come and go. */
struct generated_bodies {
	pthread_mutex_t lock;
	struct id_map samples;
	VECTOR(struct kept_body) bodies;
	size_t memory;
};

void image_set_keep_bodies(struct image_set *set)
{
	set->bodies = NEW(struct generated_bodies);
	pthread_mutex_init(&set->bodies->lock, NULL);
}

void generated_bodies_destroy(struct generated_bodies *all)
{
	if (!all)
		return;
	vector_each(kept, &all->bodies)
		body_deinit(&kept->body);
	vector_deinit(&all->bodies);
	id_map_deinit(&all->samples);
	pthread_mutex_destroy(&all->lock);
	free(all);
}

struct source_location image_defined_location(struct image *generated, u64 offset)
{
	struct definition definition = { 0 };
	definition_at(state_of(generated), offset, &definition);
	return definition.location;
}

u64 image_define_at(struct image *generated, u64 offset, u64 address, u64 start, u64 size)
{
	if (!state_of(generated)->set->bodies)
		return offset;
	return image_define(generated,
			    &(struct definition){ image_defined_location(generated, offset),
						  address, start, size });
}

bool image_wants_body(struct image *generated, u64 start, u64 identity)
{
	struct generated_bodies *all = state_of(generated)->set->bodies;
	if (!all)
		return false;
	HOLD_LOCK(&all->lock);
	if (all->samples.count == MOST_COUNTERS)
		id_map_clear(&all->samples);
	u64 key = hash_pair(hash_pair(start, identity), generated->id);
	return ++*id_map_insert(&all->samples, key, NULL) == SAMPLES_BEFORE_READING;
}

static struct kept_body *find(struct generated_bodies *all, const struct image_state *image,
			      u64 start, const char *name)
{
	vector_each(kept, &all->bodies)
		if (kept->image == image && kept->body.start == start &&
		    text_equal(body_text(&kept->body, kept->body.name), name))
			return kept;
	return NULL;
}

/* Counting starts again, so whatever is still hot comes back. */
static void forget_older_half(struct generated_bodies *all)
{
	size_t dropped = 0;
	for (; all->memory > MOST_BODY_MEMORY / 2; dropped++) {
		all->memory -= body_memory(&all->bodies.items[dropped].body);
		body_deinit(&all->bodies.items[dropped].body);
	}
	all->bodies.count -= dropped;
	memmove(all->bodies.items, all->bodies.items + dropped,
		all->bodies.count * sizeof(struct kept_body));
	id_map_clear(&all->samples);
}

void image_keep_body(struct image *generated, struct body *body)
{
	struct image_state *state = state_of(generated);
	struct generated_bodies *all = state->set->bodies;
	HOLD_LOCK(&all->lock);
	struct kept_body *same = find(all, state, body->start, body_text(body, body->name));
	if (same) {
		/* Runtimes patch their code in place, so only another size means other code. */
		same->is_ambiguous |= same->body.bytes.count != body->bytes.count;
		body_deinit(body);
		return;
	}
	id_map_deinit(&body->text_ids);
	id_map_deinit(&body->place_ids);
	vector_push(&all->bodies, (struct kept_body){ state, *body });
	all->memory += body_memory(body);
	*body = (struct body){ 0 };
	if (all->memory > MOST_BODY_MEMORY)
		forget_older_half(all);
}

struct error *generated_body_find(struct image_state *state, u64 start, const char *name,
				  size_t largest, struct body *body)
{
	struct generated_bodies *all = state->set->bodies;
	if (!all)
		return error_new("the recording does not hold this generated code");
	HOLD_LOCK(&all->lock);
	const struct kept_body *kept = find(all, state, start, name);
	if (!kept)
		return error_new("this generated code has not been hot enough to be read");
	if (kept->is_ambiguous)
		return error_new("it was compiled more than once to the same address");
	if (kept->body.bytes.count > largest)
		return error_new("it is larger than %zu KB", largest / KIB);
	body_copy(body, &kept->body);
	return NULL;
}

void generated_bodies_forget(const struct image_state *state)
{
	struct generated_bodies *all = state->set->bodies;
	if (!all || state->image.kind != IMAGE_GENERATED)
		return;
	HOLD_LOCK(&all->lock);
	size_t count = 0;
	vector_each(kept, &all->bodies) {
		if (kept->image != state) {
			all->bodies.items[count++] = *kept;
			continue;
		}
		all->memory -= body_memory(&kept->body);
		body_deinit(&kept->body);
	}
	all->bodies.count = count;
}
