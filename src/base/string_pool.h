/* Equal strings get equal ids, counted from 0, which is "". The text never moves. */
#pragma once

#include "base/arena.h"
#include "base/hash.h"
#include "base/vector.h"

struct string_pool {
	VECTOR(struct bytes) strings;
	struct span_map ids;
	struct arena arena;
};

void string_pool_init(struct string_pool *pool);
void string_pool_deinit(struct string_pool *pool);
u32 string_pool_add_sized(struct string_pool *pool, const char *text, size_t length);
/* NULL counts as "". */
u32 string_pool_add(struct string_pool *pool, const char *text);

static inline const char *string_pool_text(const struct string_pool *pool, u32 id)
{
	return (const char *)pool->strings.items[id].data;
}

static inline size_t string_pool_length(const struct string_pool *pool, u32 id)
{
	return pool->strings.items[id].size;
}
