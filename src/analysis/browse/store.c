#include "analysis/browse/store.h"

#include "base/escape.h"

#define GROUP_LETTER 'g'
#define FUNCTION_LETTER 'f'

void store_init(struct store *store)
{
	*store = (struct store){ 0 };
	string_pool_init(&store->strings);
	string_pool_init(&store->keys);
	vector_push(&store->functions,
		    (struct stored_function){ store_add_text(store, "all"), 0, FLAME_THREAD });
	vector_resize(&store->lines, 1);
	vector_resize(&store->stacks, 1);
}

void store_deinit(struct store *store)
{
	vector_each(series, &store->series)
		vector_deinit(&series->samples);
	for (u32 i = 0; i < store->recording_count; i++) {
		verdict_deinit(&store->recordings[i].verdict);
		facts_deinit(&store->recordings[i].facts);
	}
	vector_deinit(&store->series);
	vector_deinit(&store->changes);
	vector_deinit(&store->threads);
	vector_deinit(&store->stacks);
	vector_deinit(&store->lines);
	vector_deinit(&store->functions);
	string_pool_deinit(&store->strings);
	string_pool_deinit(&store->keys);
	line_map_deinit(&store->line_ids);
	id_map_deinit(&store->stack_ids);
}

u32 store_add_text(struct store *store, const char *text)
{
	AUTO_OUTPUT struct output printable = OUTPUT_IN_MEMORY;
	output_printable(&printable, text);
	return string_pool_add(&store->strings, output_contents(&printable));
}

u32 store_add_function(struct store *store, const char *name, const char *library,
		       enum flame_kind kind)
{
	struct stored_function added = { store_add_text(store, name),
					 store_add_text(store, library), kind };
	AUTO_FREE char *key =
		text_format("%c%s%s", kind == FLAME_THREAD ? GROUP_LETTER : FUNCTION_LETTER,
			    store_text(store, added.name), kind == FLAME_KERNEL ? "_[k]" : "");
	for (char *at = strchr(key, ';'); at; at = strchr(at, ';'))
		*at = ':';
	u32 id = string_pool_add(&store->keys, key);
	if (id == store->functions.count)
		vector_push(&store->functions, added);
	struct stored_function *function = &store->functions.items[id];
	function->kind = MIN(function->kind, kind);
	if (function->library != added.library)
		function->library = 0;
	return id;
}

u32 store_add_line(struct store *store, struct stored_line line)
{
	u32 *id = line_map_insert(&store->line_ids, line, NULL);
	if (!*id) {
		*id = store->lines.count;
		vector_push(&store->lines, line);
	}
	return *id;
}

u32 store_add_stack(struct store *store, u32 parent, u32 line)
{
	struct stored_stack wanted = { parent, line };
	u32 next = parent + 1;
	if (next == store->stacks.count)
		vector_push(&store->stacks, wanted);
	if (store->stacks.items[next].parent == parent && store->stacks.items[next].line == line)
		return next;
	u32 *id = id_map_insert(&store->stack_ids, pair_key(parent, line), NULL);
	if (!*id) {
		*id = store->stacks.count;
		vector_push(&store->stacks, wanted);
	}
	return *id;
}

const char *store_key(const struct store *store, u32 function)
{
	return function ? string_pool_text(&store->keys, function) + 1 : "";
}

u32 store_find_function(const struct store *store, const char *key)
{
	AUTO_FREE char *text = text_format("%c%s", FUNCTION_LETTER, key);
	const u32 *id =
		span_map_find(&store->keys.ids, (struct bytes){ (const u8 *)text, strlen(text) });
	return id ? *id : 0;
}

size_t series_seek(const struct series *series, u64 time)
{
	size_t low = 0, high = series ? series->samples.count : 0;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (series->samples.items[middle].time < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
