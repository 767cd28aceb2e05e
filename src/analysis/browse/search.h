/*
 * A search is plain text if some function's name holds it, and otherwise a regular expression.
 * Without capitals it matches either case.
 */
#pragma once

#include "analysis/browse/store.h"

/* Both are NULL when nothing is searched for. */
struct search {
	bool *functions;
	bool *stacks; /* whether any of its frames matches */
};

/* `text` may be NULL. An expression that is not valid matches nothing. */
void search_init(struct search *search, const struct store *store, const char *text,
		 bool hides_kernel);
void search_deinit(struct search *search);
struct amount search_total(const struct search *search, const struct selection *selection);
