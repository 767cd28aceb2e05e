#include "base/string_pool.h"

void string_pool_init(struct string_pool *pool)
{
	*pool = (struct string_pool){ 0 };
	vector_push(&pool->strings, (struct bytes){ (const u8 *)"", 0 });
}

void string_pool_deinit(struct string_pool *pool)
{
	vector_deinit(&pool->strings);
	span_map_deinit(&pool->ids);
	arena_deinit(&pool->arena);
}

u32 string_pool_add_sized(struct string_pool *pool, const char *text, size_t length)
{
	if (!length)
		return 0;
	bool added;
	u32 *id = span_map_insert(&pool->ids, (struct bytes){ (const u8 *)text, length }, &added);
	if (added) {
		struct bytes *key = &CONTAINER_OF(id, struct span_map_entry, value)->key;
		key->data = (const u8 *)arena_text_sized(&pool->arena, text, length);
		*id = pool->strings.count;
		vector_push(&pool->strings, *key);
	}
	return *id;
}

u32 string_pool_add(struct string_pool *pool, const char *text)
{
	return text ? string_pool_add_sized(pool, text, strlen(text)) : 0;
}
