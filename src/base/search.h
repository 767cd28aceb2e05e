/* Binary search over anything that can be indexed. */
#pragma once

#include "base/types.h"

/* How many positions `index` below `count` meet `condition`. Those that do must all come first. */
#define count_leading(index, count, condition)                          \
	({                                                              \
		size_t low_ = 0;                                        \
		for (size_t high_ = (count); low_ < high_;) {           \
			const size_t index = low_ + (high_ - low_) / 2; \
			if (condition)                                  \
				low_ = (index) + 1;                     \
			else                                            \
				high_ = (index);                        \
		}                                                       \
		low_;                                                   \
	})
