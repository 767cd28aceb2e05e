#include "base/sort.h"

#include "base/memory.h"

#define DIGIT_BITS 11
#define DIGITS (1U << DIGIT_BITS)
#define FEW_ITEMS 64

static void insertion_sort(struct keyed *items, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct keyed item = items[i];
		size_t at = i;
		for (; at && items[at - 1].key > item.key; at--)
			items[at] = items[at - 1];
		items[at] = item;
	}
}

static void sort_by_digit(const struct keyed *from, struct keyed *to, size_t count, unsigned shift)
{
	size_t starts[DIGITS] = { 0 };
	for (size_t i = 0; i < count; i++)
		starts[from[i].key >> shift & (DIGITS - 1)]++;
	for (size_t digit = 0, total = 0; digit < DIGITS; digit++) {
		total += starts[digit];
		starts[digit] = total - starts[digit];
	}
	for (size_t i = 0; i < count; i++)
		to[starts[from[i].key >> shift & (DIGITS - 1)]++] = from[i];
}

void sort_keyed(struct keyed *items, size_t count)
{
	if (count <= FEW_ITEMS) {
		insertion_sort(items, count);
		return;
	}
	u64 varying = 0;
	for (size_t i = 1; i < count; i++)
		varying |= items[i].key ^ items[0].key;
	AUTO_FREE struct keyed *spare = reallocate(NULL, count, sizeof *items);
	struct keyed *from = items;
	for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
		if (!(varying >> shift & (DIGITS - 1)))
			continue;
		struct keyed *to = from == items ? spare : items;
		sort_by_digit(from, to, count, shift);
		from = to;
	}
	if (from != items)
		memcpy(items, from, count * sizeof *items);
}
