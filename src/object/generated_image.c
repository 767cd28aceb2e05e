/* Code that a runtime names. An offset is the number of a definition, counted from 1. */
#include "object/image_state.h"

/* Compared as bytes, so it has no padding. */
struct definition_key {
	u64 address, start, size;
	u32 function, file, line, is_inlined;
};

static inline u64 hash_definition(struct definition_key key)
{
	return hash_bytes(&key, sizeof key);
}

static inline bool equal_definition(struct definition_key a, struct definition_key b)
{
	return memcmp(&a, &b, sizeof a) == 0;
}

DEFINE_HASH_MAP(definition_map, struct definition_key, u32, hash_definition, equal_definition);

struct definitions {
	struct string_pool texts;
	struct definition_map offsets;
	VECTOR(struct definition_key) keys;
};

u64 image_define(struct image *generated, const struct definition *definition)
{
	struct image_state *state = state_of(generated);
	HOLD_LOCK(&state->lock);
	if (!state->definitions) {
		state->definitions = NEW(struct definitions);
		string_pool_init(&state->definitions->texts);
	}
	struct definitions *all = state->definitions;
	struct definition_key key = {
		.address = definition->address,
		.start = definition->start,
		.size = definition->size,
		.function = string_pool_add(&all->texts, definition->location.function),
		.file = string_pool_add(&all->texts, definition->location.file),
		.line = definition->location.line,
		.is_inlined = definition->location.is_inlined,
	};
	bool added;
	u32 *offset = definition_map_insert(&all->offsets, key, &added);
	if (added) {
		vector_push(&all->keys, key);
		*offset = all->keys.count;
	}
	return *offset;
}

static const char *text_or_null(const struct definitions *all, u32 id)
{
	return id ? string_pool_text(&all->texts, id) : NULL;
}

bool definition_at(struct image_state *state, u64 offset, struct definition *definition)
{
	HOLD_LOCK(&state->lock);
	const struct definitions *all = state->definitions;
	if (!all || !offset || offset > all->keys.count)
		return false;
	const struct definition_key *key = &all->keys.items[offset - 1];
	*definition = (struct definition){
		.location = { text_or_null(all, key->function), text_or_null(all, key->file),
			      key->line, key->is_inlined },
		.address = key->address,
		.start = key->start,
		.size = key->size,
	};
	return true;
}

void definitions_destroy(struct definitions *definitions)
{
	if (!definitions)
		return;
	string_pool_deinit(&definitions->texts);
	definition_map_deinit(&definitions->offsets);
	vector_deinit(&definitions->keys);
	free(definitions);
}
