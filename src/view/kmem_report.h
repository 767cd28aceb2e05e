/* What `kmem stat` prints. */
#pragma once

#include "analysis/allocations.h"

struct kmem_style {
	const char *sort; /* NULL for the default */
	u64 most_rows, page_size;
	bool by_caller, by_address, by_stack, only_live, has_raw_sites, is_json;
};

MUST_USE struct error *kmem_style_check(const struct kmem_style *style);
/* The tables that the style asks for, and the summary. In JSON it is one object. */
void kmem_report_write(struct output *out, const struct allocator_log *log,
		       enum allocator allocator, struct profile *profile,
		       const struct kmem_style *style);
