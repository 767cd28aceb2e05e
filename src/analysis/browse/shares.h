/* Tables of a selection. A sample counts once in each row, however deep its recursion. */
#pragma once

#include "analysis/browse/tree.h"

enum share_rows {
	ROWS_FUNCTIONS,
	/* These are of one function. */
	ROWS_ITSELF,
	ROWS_CALLERS,
	ROWS_CALLEES,
	ROWS_LINES,
};

enum share_order { ORDER_SELF, ORDER_TOTAL, ORDER_SELF_CHANGE, ORDER_TOTAL_CHANGE };

struct share {
	u32 id; /* a function, or a line */
	u32 counted_until;
	double rank;
	struct compared self, total;
};

typedef VECTOR(struct share) share_vector;

/* The tree is by line. Fills an empty vector, largest first. */
void shares_find(share_vector *shares, const struct tree_sums *sums, enum share_rows rows,
		 u32 function, enum share_order order);
