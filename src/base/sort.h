/* A stable radix sort, for the large arrays where qsort's indirect compares would show. */
#pragma once

#include "base/types.h"

struct keyed {
	u64 key;
	u64 value;
};

void sort_keyed(struct keyed *items, size_t count);
