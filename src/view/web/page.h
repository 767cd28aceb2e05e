/* The page as one HTML file, put together from the sources in web/page. */
#pragma once

#include "analysis/browse/store.h"

struct page_options {
	const struct store *store; /* to carry; NULL for a page that asks its server */
	const char *title; /* may be NULL */
	bool is_reversed, is_icicle; /* until the URL says otherwise */
};

void page_write(struct output *out, const struct page_options *options);
