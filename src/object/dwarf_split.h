/* Split DWARF: the .dwo file or .dwp package that holds the rest of a skeleton unit. */
#pragma once

#include "object/dwarf_unit.h"
#include "object/file_search.h"

/* Zeroed but for its first three fields, it is ready. */
struct split_files {
	struct search_scope scope;
	const char *binary_path, *debug_path;
	bool has_tried_package;
	struct dwarf_file *package; /* among `files`, or NULL */
	VECTOR(struct dwarf_file *) files;
};

/* NULL unless a unit with the skeleton's id is found. */
struct dwarf_unit *split_unit_of(struct split_files *split, struct dwarf_unit *skeleton);
void split_files_deinit(struct split_files *split);
