/* Where binaries and their debug files are looked for. Every candidate is checked before use. */
#pragma once

#include "object/debug_folder.h"
#include "object/elf_file.h"

struct search_scope {
	int root; /* the target's, searched first; or -1 */
	const char *symfs; /* replaces sear's own root; or NULL */
	bool is_live; /* a recording is waiting, so downloads must be short */
	debug_file_list debug_files;
};

struct found_file {
	struct elf_file *file; /* NULL if none would do */
	char *path; /* to be freed */
	bool saw_mismatch;
};

/* By path, then by build id if that is known. It holds code, unlike a debug file. */
struct found_file find_binary(const struct search_scope *scope, const char *path,
			      const struct build_id *id);
/*
 * The separate debug file of the binary at `path`. `binary` is NULL if that is lost.
 * Servers are asked only if `may_download`.
 */
struct found_file find_debug_file(const struct search_scope *scope, const char *path,
				  const struct elf_file *binary, const struct build_id *id,
				  bool may_download);
/* The file that dwz moved shared parts of `debug` to, or NULL. */
struct elf_file *find_shared_debug_file(const struct search_scope *scope, const char *debug_path,
					const struct elf_file *debug);
/* Any ELF file at `path` in the scope, or NULL. The caller checks that it is the right one. */
struct elf_file *open_in_scope(const struct search_scope *scope, const char *path);
/* `name` in the folder of `path`, to be freed. */
NEVER_NULL char *path_beside(const char *path, const char *name);
/* The vDSO of sear's own process, as a whole ELF file; empty if it has none. */
struct bytes own_vdso(void);
