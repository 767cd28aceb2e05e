/* The ELF files below the folders that a user named, by build id, whatever their names are. */
#pragma once

#include "base/build_id.h"
#include "base/error.h"
#include "base/vector.h"

struct debug_file {
	char *path;
	struct build_id build_id;
	bool has_dwarf;
};

/* Those with DWARF come first. */
typedef VECTOR(struct debug_file) debug_file_list;

/* Links to files are followed, and links to folders are not. */
MUST_USE struct error *debug_files_add(debug_file_list *files, const char *folder);
void debug_files_deinit(debug_file_list *files);
