#include "base/arena.h"

#define FIRST_PAGE_SIZE (4 * KIB)
#define LARGEST_PAGE_SIZE (256 * KIB)

struct arena_page {
	struct arena_page *older;
	size_t size;
	_Alignas(8) u8 data[];
};

void *arena_allocate(struct arena *arena, size_t size)
{
	struct arena_page *page = arena->pages;
	size = align_up(size, 8);
	if (!page || size > page->size - arena->used) {
		size_t usual = page ? MIN(page->size * 2, LARGEST_PAGE_SIZE) : FIRST_PAGE_SIZE;
		page = allocate(sizeof *page + MAX(size, usual));
		page->older = arena->pages;
		page->size = MAX(size, usual);
		*arena = (struct arena){ .pages = page };
	}
	arena->used += size;
	return page->data + arena->used - size;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
	void *copy = arena_allocate(arena, size);
	if (size)
		memcpy(copy, data, size);
	return copy;
}

char *arena_text_sized(struct arena *arena, const char *text, size_t length)
{
	char *copy = arena_allocate(arena, length + 1);
	if (length)
		memcpy(copy, text, length);
	copy[length] = '\0';
	return copy;
}

char *arena_text(struct arena *arena, const char *text)
{
	return arena_text_sized(arena, text, strlen(text));
}

static void free_pages(struct arena_page *page)
{
	while (page) {
		struct arena_page *older = page->older;
		free(page);
		page = older;
	}
}

void arena_clear(struct arena *arena)
{
	if (arena->pages) {
		free_pages(arena->pages->older);
		arena->pages->older = NULL;
	}
	arena->used = 0;
}

void arena_deinit(struct arena *arena)
{
	free_pages(arena->pages);
	*arena = (struct arena){ 0 };
}
