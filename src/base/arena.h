/* Memory that never moves and is freed all at once. A zeroed arena is empty. */
#pragma once

#include "base/memory.h"

struct arena {
	struct arena_page *pages;
	size_t used;
};

/* Aligned to 8 bytes, and not zeroed. */
NEVER_NULL void *arena_allocate(struct arena *arena, size_t size);
NEVER_NULL void *arena_copy(struct arena *arena, const void *data, size_t size);
/* Adds the terminating NUL. */
NEVER_NULL char *arena_text_sized(struct arena *arena, const char *text, size_t length);
NEVER_NULL char *arena_text(struct arena *arena, const char *text);
/* Forgets the contents and keeps the newest page. */
void arena_clear(struct arena *arena);
void arena_deinit(struct arena *arena);
