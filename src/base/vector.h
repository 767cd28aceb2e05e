/* The typed growable array. A zeroed one is empty. Growing moves the items. */
#pragma once

#include "base/memory.h"

#define VECTOR(type)             \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

typedef VECTOR(u32) u32_vector;
typedef VECTOR(u64) u64_vector;
typedef VECTOR(int) int_vector;
typedef VECTOR(char *) text_vector;

NEVER_NULL void *vector_grown(void *items, size_t *capacity, size_t needed, size_t item_size);
/* Frees each text too. */
void text_vector_deinit(text_vector *texts);
bool int_vector_contains(const int_vector *numbers, int wanted);

#define vector_item_size(vector) sizeof(__typeof__(*(vector)->items))

#define vector_reserve(vector, needed)                                                        \
	((void)(UNLIKELY((needed) > (vector)->capacity || !(vector)->items) &&                \
		((vector)->items = vector_grown((vector)->items, &(vector)->capacity, needed, \
						vector_item_size(vector)))))

/* The item must not be read from this same vector. */
#define vector_push(vector, ...)                                  \
	do {                                                      \
		vector_reserve(vector, (vector)->count + 1);      \
		(vector)->items[(vector)->count] = (__VA_ARGS__); \
		(vector)->count++;                                \
	} while (0)

/* New items are zeroed. */
#define vector_resize(vector, new_count)                                                \
	do {                                                                            \
		size_t wanted_ = (new_count);                                           \
		vector_reserve(vector, wanted_);                                        \
		if (wanted_ > (vector)->count)                                          \
			memset((vector)->items + (vector)->count, 0,                    \
			       (wanted_ - (vector)->count) * vector_item_size(vector)); \
		(vector)->count = wanted_;                                              \
	} while (0)

/* A pointer to the item at `index`, growing the vector with zeroed items to hold it. */
#define vector_at(vector, index)                           \
	({                                                 \
		size_t index_ = (index);                   \
		if (UNLIKELY(index_ >= (vector)->count))   \
			vector_resize(vector, index_ + 1); \
		&(vector)->items[index_];                  \
	})

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

#define vector_sort(vector, compare)                                                      \
	do {                                                                              \
		if ((vector)->count > 1)                                                  \
			qsort((vector)->items, (vector)->count, vector_item_size(vector), \
			      compare);                                                   \
	} while (0)

/* Declares `item` as a pointer to each item in turn. */
#define vector_each(item, vector)                                  \
	for (__typeof__(*(vector)->items) *item = (vector)->items; \
	     item && item < (vector)->items + (vector)->count; item++)

#define vector_deinit(vector) (free((vector)->items), (void)memset(vector, 0, sizeof(*(vector))))

/* For a local vector: `items` is its first member. */
#define AUTO_VECTOR AUTO_FREE
