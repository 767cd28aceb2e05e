/* Where a variable is at one address, in terms that the kernel can fetch. */
#pragma once

#include "probe/scopes.h"

/* The number `base` + `offset`, or with `is_memory`, what is stored at that address. */
struct location {
	char *base; /* owned, in the kernel's syntax; NULL for 0 */
	s64 offset;
	bool is_memory;
	bool is_linked; /* `offset` is an address in the binary, which moves when it is loaded */
};

void location_deinit(struct location *location);
/* False if the variable is optimised out there, or is somewhere that a probe cannot read. */
bool location_of(struct binary *binary, struct code_point *point, Dwarf_Die *variable,
		 struct location *location);
/* "%di", "+8(%di)", "@+16400" or "\5", to be freed; NULL if it cannot be said. */
char *location_text(struct binary *binary, u64 probe_address, const struct location *location);
/* Moves from a pointer to what it points at. */
bool location_follow(struct binary *binary, u64 probe_address, struct location *location);
