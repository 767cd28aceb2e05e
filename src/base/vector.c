#include "base/vector.h"

void *vector_grown(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	*capacity = MAX(needed, *capacity * 2 + 4);
	return reallocate(items, *capacity, item_size);
}

void text_vector_deinit(text_vector *texts)
{
	vector_each(text, texts)
		free(*text);
	vector_deinit(texts);
}

bool int_vector_contains(const int_vector *numbers, int wanted)
{
	vector_each(number, numbers)
		if (*number == wanted)
			return true;
	return false;
}
