#include "analysis/listing.h"

struct ordering {
	const struct listing *listing;
	const struct column_list *order;
};

u64 entry_measure(const struct entry *entry, enum measure measure)
{
	if (!entry)
		return 0;
	switch (measure) {
	case MEASURE_CHILDREN:
		return entry->total.weight;
	case MEASURE_SYSTEM:
		return entry->kernel_weight;
	case MEASURE_USER:
		return entry->self.weight - entry->kernel_weight;
	case MEASURE_SAMPLES:
		return entry->self.samples;
	default:
		return entry->self.weight;
	}
}

int listing_compare_cells(const struct listing *listing, const struct cell *a, const struct cell *b)
{
	int order = 0;
	for (size_t i = 0; !order && i < listing->keys->count; i++)
		order = cell_compare(listing->keys->items[i].shape, &a[i], &b[i]);
	return order;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct listing_row *a = left, *b = right;
	const struct ordering *ordering = context;
	const struct listing *listing = ordering->listing;
	for (size_t i = 0; i < ordering->order->count; i++) {
		struct column column = ordering->order->items[i];
		int order = column.measure ?
				    0 :
				    cell_compare(listing->keys->items[column.key].shape,
						 &a->cells[column.key], &b->cells[column.key]);
		for (size_t table = 0; column.measure && !order && table < listing->table_count;
		     table++)
			order = COMPARE(entry_measure(b->entries[table], column.measure),
					entry_measure(a->entries[table], column.measure));
		if (order)
			return order;
	}
	return listing_compare_cells(listing, a->cells, b->cells);
}

static void sort_rows(const struct listing *listing, struct listing_row *rows, size_t count,
		      const struct column_list *order)
{
	if (count > 1)
		qsort_r(rows, count, sizeof *rows, compare_rows,
			&(struct ordering){ listing, order });
}

void listing_sort(struct listing *listing, const struct column_list *order)
{
	sort_rows(listing, listing->rows.items, listing->rows.count, order);
}

static struct listing_row new_row(struct listing *listing, const struct cell *cells)
{
	size_t size = listing->table_count * sizeof(struct entry *);
	return (struct listing_row){ cells,
				     memset(arena_allocate(&listing->arena, size), 0, size) };
}

static void merge_equal_rows(struct listing *listing)
{
	listing_sort(listing, &(struct column_list){ 0 });
	size_t kept = 0;
	vector_each(row, &listing->rows) {
		struct listing_row *last = kept ? &listing->rows.items[kept - 1] : NULL;
		if (!last || listing_compare_cells(listing, last->cells, row->cells)) {
			listing->rows.items[kept++] = *row;
			continue;
		}
		for (size_t table = 0; table < listing->table_count; table++)
			if (row->entries[table])
				last->entries[table] = row->entries[table];
	}
	listing->rows.count = kept;
}

void listing_init(struct listing *listing, const struct table *tables, size_t count)
{
	*listing = (struct listing){ tables, count, tables->keys };
	for (size_t table = 0; table < count; table++) {
		vector_each(entry, &tables[table].entries) {
			vector_push(&listing->rows, new_row(listing, entry->cells));
			vector_last(&listing->rows)->entries[table] = entry;
		}
	}
	if (count > 1)
		merge_equal_rows(listing);
}

void listing_deinit(struct listing *listing)
{
	vector_deinit(&listing->rows);
	arena_deinit(&listing->arena);
}

static struct listing_row sum_rows(struct listing *listing, const struct listing_row *rows,
				   size_t count)
{
	struct listing_row sum = new_row(listing, rows->cells);
	for (size_t table = 0; table < listing->table_count; table++) {
		struct entry total = { .cells = rows->cells };
		for (size_t i = 0; i < count; i++) {
			const struct entry *entry = rows[i].entries[table];
			if (entry) {
				amount_add(&total.self, entry->self);
				total.kernel_weight += entry->kernel_weight;
			}
		}
		total.total = total.self;
		sum.entries[table] = arena_copy(&listing->arena, &total, sizeof total);
	}
	return sum;
}

/* How many of the rows, which are in the order of their cells, begin with the first one's cell. */
static size_t run_length(const struct listing *listing, const struct listing_row *rows,
			 size_t count, u32 key)
{
	size_t length = 1;
	while (length < count && !cell_compare(listing->keys->items[key].shape, &rows->cells[key],
					       &rows[length].cells[key]))
		length++;
	return length;
}

struct run {
	struct listing_row sum; /* first, so that compare_rows() can take it */
	const struct listing_row *rows;
	size_t count;
};

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than MAX_SORT_KEYS */
static void add_level(struct listing *listing, const struct listing_row *rows, size_t count,
		      u32 level, const struct column_list *order)
{
	bool is_last = level + 1 >= listing->keys->count;
	AUTO_VECTOR VECTOR(struct run) runs = { 0 };
	for (size_t at = 0, length; at < count; at += length) {
		length = is_last ? 1 : run_length(listing, rows + at, count - at, level);
		struct run run = { is_last ? rows[at] : sum_rows(listing, rows + at, length),
				   rows + at, length };
		run.sum.level = level;
		vector_push(&runs, run);
	}
	if (runs.count > 1)
		qsort_r(runs.items, runs.count, sizeof(struct run), compare_rows,
			&(struct ordering){ listing, order });
	vector_each(run, &runs) {
		vector_push(&listing->rows, run->sum);
		if (!is_last)
			add_level(listing, run->rows, run->count, level + 1, order);
	}
}

void listing_nest(struct listing *listing, const struct column_list *order)
{
	listing_sort(listing, &(struct column_list){ 0 });
	AUTO_FREE struct listing_row *flat = listing->rows.items;
	size_t count = listing->rows.count;
	memset(&listing->rows, 0, sizeof listing->rows);
	listing->is_hierarchy = true;
	add_level(listing, flat, count, 0, order);
}

void listing_drop_below(struct listing *listing, double percent)
{
	size_t kept = 0;
	vector_each(row, &listing->rows) {
		bool reaches = false;
		for (size_t table = 0; table < listing->table_count; table++)
			reaches |= percent_of(entry_measure(row->entries[table], MEASURE_CHILDREN),
					      listing->tables[table].total.weight) >= percent;
		if (reaches)
			listing->rows.items[kept++] = *row;
	}
	listing->rows.count = kept;
}
