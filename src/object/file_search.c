#include "object/file_search.h"

#include <libdeflate.h>

#include "base/text.h"
#include "object/build_id_cache.h"
#include "object/debuginfod.h"
#include "object/elf_symbols.h"

#define DEBUG_FOLDER "/usr/lib/debug"

struct search {
	const struct search_scope *scope;
	struct build_id id;
	bool has_checksum;
	u32 checksum;
	bool wants_code;
	struct found_file found;
};

char *path_beside(const char *path, const char *name)
{
	return text_format("%.*s%s", (int)(path_base(path) - path), path, name);
}

static bool is_same_build(const struct search *search, const struct elf_file *file)
{
	if (search->id.size && (file->build_id.size || !search->has_checksum))
		return build_id_equal(&search->id, &file->build_id);
	return !search->has_checksum ||
	       libdeflate_crc32(0, file->bytes.data, file->bytes.size) == search->checksum;
}

static bool is_useful(const struct search *search, const struct elf_file *file)
{
	if (!search->wants_code)
		return elf_has_dwarf(file) || elf_section_of_type(file, SHT_SYMTAB) ||
		       elf_section_named(file, ".debug_str");
	return !elf_is_debug_file(file);
}

static void try_file(struct search *search, int root, const char *prefix, const char *path)
{
	if (search->found.file)
		return;
	AUTO_FREE char *whole_path = text_format("%s%s%s", prefix, *prefix ? "/" : "", path);
	struct elf_file *file = elf_file_open(root, whole_path);
	if (!file)
		return;
	if (!is_same_build(search, file)) {
		search->found.saw_mismatch = true;
	} else if (is_useful(search, file)) {
		search->found.file = file;
		search->found.path = text_copy(path);
		return;
	}
	elf_file_destroy(file);
}

/* Each of these takes over `path`. */
static void try_own(struct search *search, char *path)
{
	if (path)
		try_file(search, -1, "", path);
	free(path);
}

static void try_in_scope(struct search *search, char *path)
{
	const struct search_scope *scope = search->scope;
	if (scope->root >= 0)
		try_file(search, scope->root, "", path);
	try_file(search, -1, scope->symfs ? scope->symfs : "", path);
	free(path);
}

static void try_cache(struct search *search, const char *member)
{
	if (search->scope->symfs) {
		AUTO_FREE char *inside = text_format("%s/.debug", search->scope->symfs);
		try_own(search, build_id_path(inside, &search->id, member));
	}
	AUTO_FREE char *folder = build_id_cache_folder();
	if (folder)
		try_own(search, build_id_path(folder, &search->id, member));
}

static void try_debug_files(struct search *search)
{
	vector_each(file, &search->scope->debug_files)
		if (build_id_equal(&file->build_id, &search->id))
			try_file(search, -1, "", file->path);
}

static void try_download(struct search *search, enum download_kind kind, const char *path)
{
	if (!search->found.file)
		try_own(search, debuginfod_fetch(&search->id, kind, path, search->scope->is_live));
}

struct found_file find_binary(const struct search_scope *scope, const char *path,
			      const struct build_id *id)
{
	struct search search = { .scope = scope, .id = *id, .wants_code = true };
	if (path[0] != '[')
		try_in_scope(&search, text_copy(path));
	if (!id->size)
		return search.found;
	/* A flat folder of binaries, as people copy them off a device. */
	if (scope->symfs)
		try_file(&search, -1, scope->symfs, path_base(path));
	try_debug_files(&search);
	try_cache(&search, "/elf");
	try_cache(&search, "/vdso");
	try_cache(&search, "");
	try_in_scope(&search, build_id_path(DEBUG_FOLDER, id, ""));
	if (path[0] != '[')
		try_download(&search, DOWNLOAD_BINARY, path);
	return search.found;
}

static void try_debug_link(struct search *search, const char *path, const struct elf_file *binary)
{
	struct bytes link = elf_bytes_named(binary, ".gnu_debuglink");
	const char *name = text_at(link, 0);
	struct cursor checksum = cursor_at(link, align_up(strlen(name) + 1, 4));
	search->checksum = cursor_u32(&checksum);
	if (!*name || checksum.failed || strchr(name, '/'))
		return;
	search->has_checksum = true;
	AUTO_FREE char *folder = path_beside(path, "");
	/* A link may bear the binary's own name, meaning the file under the debug folder. */
	if (!text_equal(name, path_base(path)))
		try_in_scope(search, text_format("%s%s", folder, name));
	try_in_scope(search, text_format("%s.debug/%s", folder, name));
	try_in_scope(search, text_format(DEBUG_FOLDER "%s%s", folder, name));
	search->has_checksum = false;
}

struct found_file find_debug_file(const struct search_scope *scope, const char *path,
				  const struct elf_file *binary, const struct build_id *id,
				  bool may_download)
{
	struct search search = { .scope = scope, .id = *id };
	try_debug_files(&search);
	if (id->size)
		try_in_scope(&search, build_id_path(DEBUG_FOLDER, id, ".debug"));
	try_debug_link(&search, path, binary);
	if (!id->size)
		return search.found;
	try_in_scope(&search, text_format(DEBUG_FOLDER "%s.debug", path));
	try_in_scope(&search, text_format(DEBUG_FOLDER "%s", path));
	try_in_scope(&search, text_format("%s.debug", path));
	if (scope->symfs)
		try_own(&search, build_id_path(DEBUG_FOLDER, id, ".debug"));
	try_cache(&search, "/debug");
	/* The cache may hold the same build from before it was stripped. */
	if (!elf_section_of_type(binary, SHT_SYMTAB))
		try_cache(&search, "/elf");
	if (may_download)
		try_download(&search, DOWNLOAD_DEBUG_FILE, path);
	return search.found;
}

struct elf_file *find_shared_debug_file(const struct search_scope *scope, const char *debug_path,
					const struct elf_file *debug)
{
	struct cursor link = cursor_at(elf_bytes_named(debug, ".gnu_debugaltlink"), 0);
	const char *name = cursor_text(&link);
	struct search search = { .scope = scope, .id = build_id_from(link.at, cursor_left(&link)) };
	if (!search.id.size)
		return NULL;
	try_in_scope(&search, name[0] == '/' ? text_copy(name) : path_beside(debug_path, name));
	/* A relative name starts from where the debug file really is, not from a link to it. */
	AUTO_FREE char *real_path = realpath(debug_path, NULL);
	if (real_path && name[0] != '/')
		try_own(&search, path_beside(real_path, name));
	try_in_scope(&search, build_id_path(DEBUG_FOLDER, &search.id, ".debug"));
	try_debug_files(&search);
	try_cache(&search, "/debug");
	try_download(&search, DOWNLOAD_DEBUG_FILE, name);
	free(search.found.path);
	return search.found.file;
}

struct elf_file *open_in_scope(const struct search_scope *scope, const char *path)
{
	struct search search = { .scope = scope, .wants_code = true };
	try_in_scope(&search, text_copy(path));
	free(search.found.path);
	return search.found.file;
}
