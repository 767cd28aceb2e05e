/* What `perf script` writes after the address of a page fault: its symbol and its mapping. */
#pragma once

#include "base/output.h"
#include "profile/addresses.h"

/* A zeroed one is ready. */
struct fault_names {
	struct pointer_map variables; /* by image */
};

void fault_names_deinit(struct fault_names *names);
/* The book must keep every mapping. `fields` holds enum script_field bits. */
void fault_text(struct output *out, struct fault_names *names, const struct address_book *book,
		const struct profile *profile, const struct sample *sample, u32 fields);
