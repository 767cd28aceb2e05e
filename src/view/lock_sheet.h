/* The waits for locks as a table. */
#pragma once

#include "analysis/lock_waits.h"
#include "view/sheet.h"

enum lock_rows {
	LOCKS_BY_CALLER,
	LOCKS_BY_STACK,
	LOCKS_BY_THREAD,
	LOCKS_BY_LOCK,
	LOCKS_BY_NAME, /* locks with one variable's name, or else one caller, share a row */
};

extern const struct sheet_column lock_columns[];

/* The keys of the columns that tell these rows apart, with commas. */
const char *lock_rows_keys(enum lock_rows rows);
/*
 * `types` are globs; without any, every kind of contention is taken. Returns the number of waits
 * that were left out.
 */
u64 lock_sheet_fill(struct sheet *sheet, const struct lock_waits *locks, struct profile *profile,
		    enum lock_rows rows, const text_vector *types);
