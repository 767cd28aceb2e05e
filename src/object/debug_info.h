/*
 * Source lines and inlined frames. sear reads DWARF itself because libdw inflates every section of
 * a file on opening it; here only the units that hold an address are touched.
 */
#pragma once

#include "object/file_search.h"
#include "object/image.h"

typedef VECTOR(struct source_location) location_vector;

/* All of this outlives the reader. */
struct dwarf_spec {
	const struct elf_file *file; /* has DWARF */
	const char *path; /* of that file */
	const char *binary_path;
	struct search_scope scope;
	const struct naming_options *options;
};

/* For one thread at a time. */
struct dwarf *dwarf_create(const struct dwarf_spec *spec);
void dwarf_destroy(struct dwarf *dwarf);
/* Says that these will be asked for, so that a section that is mostly needed is inflated at once.
 */
void dwarf_expect(struct dwarf *dwarf, const u64 *addresses, size_t count);
/*
 * Pushes the inlined frames, innermost first, and then the real one; or nothing if the address is
 * not described. The real one is named only if `wants_name`.
 */
void dwarf_locate(struct dwarf *dwarf, u64 address, bool wants_name, location_vector *locations);
