#include "analysis/browse/shares.h"

#include <math.h>

/* 0 if the node belongs in no row. */
static u32 row_of(const struct tree *tree, u32 node, enum share_rows rows, u32 function)
{
	const struct stored_line *lines = tree->store->lines.items;
	u32 line = tree->nodes[node].label, own = lines[line].function;
	if (rows == ROWS_FUNCTIONS)
		return own;
	u32 caller = lines[tree->nodes[tree->nodes[node].parent].label].function;
	if (!function || function != (rows == ROWS_CALLEES ? caller : own))
		return 0;
	if (rows == ROWS_LINES)
		return lines[line].number ? line : 0;
	return rows == ROWS_CALLERS ? caller : own;
}

static double rank_of(const struct share *share, struct compared whole, enum share_order order)
{
	struct compared part =
		order == ORDER_SELF || order == ORDER_SELF_CHANGE ? share->self : share->total;
	if (order == ORDER_SELF || order == ORDER_TOTAL)
		return (double)part.selected.weight;
	return fabs(percent_of(part.selected.weight, whole.selected.weight) -
		    percent_of(part.baseline.weight, whole.baseline.weight));
}

static int compare_shares(const void *first, const void *second)
{
	const struct share *a = first, *b = second;
	if (a->rank != b->rank)
		return COMPARE(b->rank, a->rank);
	if (a->total.selected.weight != b->total.selected.weight)
		return COMPARE(b->total.selected.weight, a->total.selected.weight);
	return COMPARE(a->id, b->id);
}

void shares_find(share_vector *shares, const struct tree_sums *sums, enum share_rows rows,
		 u32 function, enum share_order order)
{
	const struct tree *tree = sums->tree;
	AUTO_FREE u32 *share_of = NEW_ARRAY(u32, rows == ROWS_LINES ? tree->store->lines.count :
								      tree->store->functions.count);
	for (u32 node = 1; node < tree->count; node++) {
		u32 id = row_of(tree, node, rows, function);
		if (!id)
			continue;
		struct compared total = tree_total(sums, node);
		if (compared_is_empty(total)) {
			node = tree->nodes[node].end - 1;
			continue;
		}
		if (!share_of[id]) {
			vector_push(shares, (struct share){ id });
			share_of[id] = shares->count;
		}
		struct share *share = &shares->items[share_of[id] - 1];
		compared_add(&share->self, tree_self(sums, node));
		if (node >= share->counted_until) {
			compared_add(&share->total, total);
			share->counted_until = tree->nodes[node].end;
		}
	}
	vector_each(share, shares)
		share->rank = rank_of(share, tree_total(sums, 0), order);
	vector_sort(shares, compare_shares);
}
