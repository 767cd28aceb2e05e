#include "object/symbol_table.h"

#include "base/search.h"
#include "base/sort.h"

/* Bounds the search through a file whose symbols all overlap. */
#define MOST_OVERLAPS 4096

static void sort_by_start(struct symbol_table *table)
{
	size_t count = table->symbols.count;
	AUTO_FREE struct keyed *order = reallocate(NULL, count, sizeof *order);
	for (size_t i = 0; i < count; i++)
		order[i] = (struct keyed){ table->symbols.items[i].start, i };
	sort_keyed(order, count);
	struct symbol *sorted = reallocate(NULL, count, sizeof *sorted);
	for (size_t i = 0; i < count; i++)
		sorted[i] = table->symbols.items[order[i].value];
	free(table->symbols.items);
	table->symbols.items = sorted;
	table->symbols.capacity = count;
}

void symbol_table_finish(struct symbol_table *table)
{
	size_t count = table->symbols.count;
	if (!count)
		return;
	sort_by_start(table);
	struct symbol *symbols = table->symbols.items;
	u64 next = UINT64_MAX;
	for (size_t i = count; i--;) {
		if (i + 1 < count && symbols[i + 1].start != symbols[i].start)
			next = symbols[i + 1].start;
		if (symbols[i].is_unsized)
			symbols[i].size = MIN(symbols[i].size, next - symbols[i].start);
	}
	table->reaches = reallocate(table->reaches, count, sizeof(u64));
	u64 reach = 0;
	for (size_t i = 0; i < count; i++) {
		reach = MAX(reach, symbols[i].start + symbols[i].size);
		table->reaches[i] = reach;
	}
}

void symbol_table_deinit(struct symbol_table *table)
{
	vector_deinit(&table->symbols);
	free(table->reaches);
	table->reaches = NULL;
}

static u8 standing_of(const struct symbol *symbol)
{
	const char *version = strchr(symbol->name, '@');
	return version && version[1] != '@' ? STANDING_OLD_VERSION : symbol->standing;
}

bool symbol_is_better(const struct symbol *a, const struct symbol *b)
{
	int order = COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));
	if (!order)
		order = COMPARE(standing_of(a), standing_of(b));
	if (!order)
		order = COMPARE(strcspn(a->name, "@"), strcspn(b->name, "@"));
	return (order ? order : strcmp(a->name, b->name)) < 0;
}

/* Both hold the address, and `earlier` does not start after `best`. A label yields to a size. */
static bool replaces(const struct symbol *earlier, const struct symbol *best)
{
	if (earlier->is_unsized != best->is_unsized)
		return best->is_unsized;
	return earlier->start == best->start && symbol_is_better(earlier, best);
}

const struct symbol *symbol_table_find(const struct symbol_table *table, u64 address)
{
	const struct symbol *symbols = table->symbols.items;
	size_t after = count_leading(at, table->symbols.count, symbols[at].start <= address);
	const struct symbol *best = NULL;
	for (size_t i = after; i-- && table->reaches[i] > address && after - i < MOST_OVERLAPS;) {
		const struct symbol *symbol = &symbols[i];
		if (address - symbol->start < symbol->size && symbol->name[0] &&
		    (!best || replaces(symbol, best)))
			best = symbol;
	}
	return best;
}

void symbol_table_alike(const struct symbol_table *table, u64 address, u64 *start, u64 *end)
{
	const struct symbol *symbols = table->symbols.items;
	size_t after = count_leading(at, table->symbols.count, symbols[at].start <= address);
	*start = after ? symbols[after - 1].start : 0;
	*end = after < table->symbols.count ? symbols[after].start : UINT64_MAX;
	for (size_t i = after; i-- && table->reaches[i] > *start && after - i < MOST_OVERLAPS;) {
		u64 symbol_end = symbols[i].start + symbols[i].size;
		if (symbol_end > address)
			*end = MIN(*end, symbol_end);
		else
			*start = MAX(*start, symbol_end);
	}
}
