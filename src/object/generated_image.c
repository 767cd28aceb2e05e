/*
 * Code that a runtime names. An offset is the number of a definition, counted from 1.
 *
 * A live runtime defines without end, so there are two generations. A definition that is used again
 * moves to the current one and keeps its offset; the rest go with the retired one, once every
 * sample that could hold their offsets has been named.
 */
#include "object/generated_image.h"
#include "base/clock.h"
#include "object/image_state.h"

#define FEWEST_TO_RETIRE 16384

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

struct generation {
	struct string_pool texts;
	struct definition_map offsets;
	VECTOR(struct definition_key) keys;
	struct id_map indexes; /* in `keys`, by offset */
	size_t inherited_count;
};

struct definitions {
	struct generation current, retired;
	u64 retired_at;
	u32 last_offset;
};

static void generation_deinit(struct generation *generation)
{
	string_pool_deinit(&generation->texts);
	definition_map_deinit(&generation->offsets);
	vector_deinit(&generation->keys);
	id_map_deinit(&generation->indexes);
}

static struct definition_key key_of(const struct definition *definition, u32 function, u32 file)
{
	return (struct definition_key){ definition->address,
					definition->start,
					definition->size,
					function,
					file,
					definition->location.line,
					definition->location.is_inlined };
}

static bool find_text(const struct generation *generation, const char *text, u32 *id)
{
	const struct bytes span = { (const u8 *)text, text ? strlen(text) : 0 };
	const u32 *found = span.size ? span_map_find(&generation->texts.ids, span) : NULL;
	*id = found ? *found : 0;
	return found || !span.size;
}

static const u32 *find_offset(const struct generation *generation,
			      const struct definition *definition)
{
	u32 function;
	u32 file;
	if (!find_text(generation, definition->location.function, &function) ||
	    !find_text(generation, definition->location.file, &file))
		return NULL;
	return definition_map_find(&generation->offsets, key_of(definition, function, file));
}

/* The count may wrap after some months. */
static u32 unused_offset(struct definitions *all)
{
	do
		all->last_offset++;
	while (!all->last_offset || id_map_find(&all->current.indexes, all->last_offset) ||
	       id_map_find(&all->retired.indexes, all->last_offset));
	return all->last_offset;
}

u64 image_define(struct image *generated, const struct definition *definition)
{
	struct image_state *state = state_of(generated);
	HOLD_LOCK(&state->lock);
	if (!state->definitions) {
		state->definitions = NEW(struct definitions);
		string_pool_init(&state->definitions->current.texts);
	}
	struct generation *current = &state->definitions->current;
	u32 function = string_pool_add(&current->texts, definition->location.function);
	u32 file = string_pool_add(&current->texts, definition->location.file);
	struct definition_key key = key_of(definition, function, file);
	bool added;
	u32 *offset = definition_map_insert(&current->offsets, key, &added);
	if (added) {
		const u32 *inherited = find_offset(&state->definitions->retired, definition);
		*offset = inherited ? *inherited : unused_offset(state->definitions);
		current->inherited_count += inherited != NULL;
		*id_map_insert(&current->indexes, *offset, NULL) = current->keys.count;
		vector_push(&current->keys, key);
	}
	return *offset;
}

static const char *text_or_null(const struct generation *generation, u32 id)
{
	return id ? string_pool_text(&generation->texts, id) : NULL;
}

static bool find_definition(const struct generation *generation, u64 offset,
			    struct definition *definition)
{
	const u32 *index = id_map_find(&generation->indexes, offset);
	if (!index)
		return false;
	const struct definition_key *key = &generation->keys.items[*index];
	*definition = (struct definition){
		.location = { text_or_null(generation, key->function),
			      text_or_null(generation, key->file), key->line, key->is_inlined },
		.address = key->address,
		.start = key->start,
		.size = key->size,
	};
	return true;
}

bool definition_at(struct image_state *state, u64 offset, struct definition *definition)
{
	HOLD_LOCK(&state->lock);
	const struct definitions *all = state->definitions;
	return all && (find_definition(&all->current, offset, definition) ||
		       find_definition(&all->retired, offset, definition));
}

bool image_retire_definitions(struct image *generated, u64 named_until)
{
	struct image_state *state = state_of(generated);
	HOLD_LOCK(&state->lock);
	struct definitions *all = state->definitions;
	/* A large set that is in steady use makes room for itself. */
	if (!all || all->current.keys.count < 2 * all->current.inherited_count + FEWEST_TO_RETIRE ||
	    named_until <= all->retired_at)
		return false;
	generation_deinit(&all->retired);
	all->retired = all->current;
	all->retired_at = clock_now();
	all->current = (struct generation){ 0 };
	string_pool_init(&all->current.texts);
	return true;
}

void image_keep_definition(struct image *generated, u64 offset)
{
	struct definition definition;
	if (definition_at(state_of(generated), offset, &definition))
		image_define(generated, &definition);
}

void definitions_destroy(struct definitions *definitions)
{
	if (!definitions)
		return;
	generation_deinit(&definitions->current);
	generation_deinit(&definitions->retired);
	free(definitions);
}
