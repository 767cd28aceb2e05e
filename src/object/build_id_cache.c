#include "object/build_id_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/output.h"
#include "base/text.h"

#define LINK_PREFIX "../../"

void build_list_add(build_list *builds, const struct build_id *id, const char *path)
{
	vector_each(build, builds)
		if (build_id_equal(&build->id, id) && text_equal(build->path, path))
			return;
	vector_push(builds, (struct build){ *id, text_copy(path) });
}

void build_list_deinit(build_list *builds)
{
	vector_each(build, builds)
		free(build->path);
	vector_deinit(builds);
}

bool build_id_parse(const char *text, struct build_id *id)
{
	size_t length = strspn(text, "0123456789abcdef");
	if (text[length] || length % 2 || length < 8 || length >= BUILD_ID_TEXT_SIZE)
		return false;
	*id = (struct build_id){ .size = length / 2 };
	for (size_t i = 0; i < id->size; i++)
		id->bytes[i] = strtoul((char[]){ text[2 * i], text[2 * i + 1], '\0' }, NULL, 16);
	return true;
}

char *build_id_cache_folder(void)
{
	const char *chosen = getenv("PERF_BUILDID_DIR");
	if (chosen && *chosen)
		return text_copy(chosen);
	const char *home = getenv("HOME");
	return home && *home ? text_format("%s/.debug", home) : NULL;
}

char *build_id_path(const char *folder, const struct build_id *id, const char *suffix)
{
	char text[BUILD_ID_TEXT_SIZE] = { 0 };
	build_id_text(id, text);
	return text_format("%s/.build-id/%.2s/%s%s", folder, text, text + 2, suffix);
}

char *cache_entry_name(const struct build *build)
{
	CLEANUP(text_vector_deinit) text_vector parts = { 0 };
	text_split(build->path, '/', &parts);
	AUTO_OUTPUT struct output name = OUTPUT_IN_MEMORY;
	vector_each(part, &parts)
		if (!text_equal(*part, ".") && !text_equal(*part, "..") &&
		    !(name.size == 0 && text_equal(*part, ".build-id")))
			output_format(&name, "%s/", *part);
	char text[BUILD_ID_TEXT_SIZE];
	return text_format("%s%s", output_contents(&name), build_id_text(&build->id, text));
}

static struct error *replace_file(const char *path, member_writer *write, void *context)
{
	TRY(folder_make_parents(path));
	/* Mode 0600, as mkostemp() gives it: the original may not be for everyone to read. */
	AUTO_FREE char *draft = text_format("%s.XXXXXX", path);
	AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);
	if (fd < 0)
		return error_system(errno, "cannot create %s", path);
	struct error *error = write(context, fd, path);
	if (!error && rename(draft, path) < 0)
		error = error_system(errno, "cannot create %s", path);
	if (error)
		unlink(draft);
	return error;
}

struct error *cache_store(const char *folder, const struct build *build, const char *member,
			  member_writer *write, void *context)
{
	AUTO_FREE char *name = cache_entry_name(build);
	AUTO_FREE char *path = text_format("%s/%s/%s", folder, name, member);
	TRY(replace_file(path, write, context));
	AUTO_FREE char *link = build_id_path(folder, &build->id, "");
	AUTO_FREE char *target = text_format(LINK_PREFIX "%s", name);
	TRY(folder_make_parents(link));
	unlink(link);
	if (symlink(target, link) < 0 && errno != EEXIST)
		return error_system(errno, "cannot create %s", link);
	return NULL;
}

/* The path that a link stands for, to be freed; NULL if it is not one of the cache's. */
static char *linked_path(const char *link)
{
	char target[PATH_MAX] = { 0 };
	if (readlink(link, target, sizeof target - 1) < 0 || !text_starts_with(target, LINK_PREFIX))
		return NULL;
	const char *name = target + strlen(LINK_PREFIX);
	name += strspn(name, "/");
	const char *slash = strrchr(name, '/');
	return text_format("%s%.*s", name[0] == '[' ? "" : "/", slash ? (int)(slash - name) : 0,
			   name);
}

static void list_links(const char *links, const char *prefix, build_list *builds)
{
	AUTO_FREE char *folder = text_format("%s/%s", links, prefix);
	CLEANUP(text_vector_deinit) text_vector names = { 0 };
	folder_list(folder, "*", &names);
	vector_each(name, &names) {
		AUTO_FREE char *digits = text_format("%s%s", prefix, *name);
		AUTO_FREE char *link = text_format("%s/%s", folder, *name);
		struct build build;
		if (build_id_parse(digits, &build.id) && (build.path = linked_path(link)))
			vector_push(builds, build);
	}
}

struct error *cache_list(const char *folder, build_list *builds)
{
	AUTO_FREE char *links = text_format("%s/.build-id", folder);
	CLEANUP(text_vector_deinit) text_vector prefixes = { 0 };
	int failure = folder_list(links, "??", &prefixes);
	if (failure && failure != ENOENT)
		return error_system(failure, "cannot read %s", links);
	vector_each(prefix, &prefixes)
		list_links(links, *prefix, builds);
	return NULL;
}

void cache_builds_of(const char *folder, const char *path, build_list *builds)
{
	struct build build = { .path = (char *)path };
	AUTO_FREE char *name = cache_entry_name(&build);
	AUTO_FREE char *parent = text_format("%s/%s", folder, name);
	CLEANUP(text_vector_deinit) text_vector entries = { 0 };
	folder_list(parent, "*", &entries);
	vector_each(entry, &entries)
		if (build_id_parse(*entry, &build.id))
			build_list_add(builds, &build.id, path);
}

bool cache_has(const char *folder, const struct build_id *id)
{
	static const char *const members[] = { "/elf", "/vdso", "/kallsyms", "" };
	for (size_t i = 0; i < ARRAY_SIZE(members); i++) {
		AUTO_FREE char *path = build_id_path(folder, id, members[i]);
		AUTO_CLOSE int fd = file_open_regular(-1, path);
		if (fd >= 0)
			return true;
	}
	return false;
}

/* Removes the folders above `path` that are now empty, up to the cache's own. */
static void remove_empty_folders(const char *folder, char *path)
{
	for (char *slash; (slash = strrchr(path + strlen(folder) + 1, '/'));) {
		*slash = '\0';
		if (rmdir(path) < 0)
			return;
	}
}

struct error *cache_remove(const char *folder, const struct build *build)
{
	AUTO_FREE char *name = cache_entry_name(build);
	AUTO_FREE char *entry = text_format("%s/%s", folder, name);
	CLEANUP(text_vector_deinit) text_vector members = { 0 };
	if (unlink(entry) < 0)
		folder_list(entry, "*", &members);
	vector_each(member, &members) {
		AUTO_FREE char *path = text_format("%s/%s", entry, *member);
		if (unlink(path) < 0)
			return error_system(errno, "cannot remove %s", path);
	}
	if (rmdir(entry) < 0 && errno != ENOENT)
		return error_system(errno, "cannot remove %s", entry);
	remove_empty_folders(folder, entry);

	/* The same build may be kept under another path, and the link may be that one's. */
	AUTO_FREE char *link = build_id_path(folder, &build->id, "");
	if (access(link, F_OK) == 0)
		return NULL;
	if (unlink(link) < 0 && errno != ENOENT)
		return error_system(errno, "cannot remove %s", link);
	remove_empty_folders(folder, link);
	return NULL;
}
