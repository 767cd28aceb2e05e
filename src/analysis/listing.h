/* Tables with the same keys, side by side: the events of a group, or the recordings of a diff. */
#pragma once

#include "analysis/columns.h"
#include "analysis/table.h"

struct listing_row {
	const struct cell *cells;
	const struct entry **entries; /* by table; NULL where it has none */
	u32 level; /* in a hierarchy: the key that the row stands for */
};

struct listing {
	const struct table *tables;
	size_t table_count;
	const struct sort_keys *keys;
	VECTOR(struct listing_row) rows;
	bool is_hierarchy;
	struct arena arena;
};

/* There is at least one table. The rows are in no useful order yet. */
void listing_init(struct listing *listing, const struct table *tables, size_t count);
void listing_deinit(struct listing *listing);
/* Ties are broken by the cells, so the order never depends on ids. */
void listing_sort(struct listing *listing, const struct column_list *order);
/* Instead of sorting: a row for each value of the first key, under it the second key, and so on. */
void listing_nest(struct listing *listing, const struct column_list *order);
/* Keeps the rows whose total reaches `percent` in some table. */
void listing_drop_below(struct listing *listing, double percent);
int listing_compare_cells(const struct listing *listing, const struct cell *a,
			  const struct cell *b);
/* A weight or a count; 0 for NULL. */
u64 entry_measure(const struct entry *entry, enum measure measure);
