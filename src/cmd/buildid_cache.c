#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cmd/builds.h"
#include "cmd/command.h"
#include "cmd/console.h"
#include "object/build_files.h"

struct settings {
	text_vector added, updated, removed, purged;
	struct input_options missing;
	u64 target;
	bool lists, purges_all, as_json, is_verbose;
};

struct cache {
	const char *folder;
	int root; /* of --target-ns, or -1 */
	bool is_verbose;
};

static void tell(const struct cache *cache, const char *verb, const struct build *build)
{
	char text[BUILD_ID_TEXT_SIZE];
	if (cache->is_verbose)
		console_say("%s %s %s", verb, build_id_text(&build->id, text), build->path);
}

/* The path that a recording has for the file, which need not exist any more. */
static char *whole_path(const struct cache *cache, const char *path)
{
	if (cache->root >= 0 || path[0] == '[')
		return text_copy(path);
	char *real = realpath(path, NULL);
	if (real)
		return real;
	AUTO_FREE char *folder = path_beside(path, ".");
	AUTO_FREE char *real_folder = realpath(folder, NULL);
	return real_folder ? text_format("%s/%s", real_folder, path_base(path)) : text_copy(path);
}

static struct error *write_contents(void *context, int fd, const char *path)
{
	const struct bytes *contents = context;
	int failure = file_write_all(fd, contents->data, contents->size);
	return failure ? error_system(failure, "cannot write %s", path) : NULL;
}

static struct error *store(void *context, const struct build *build, const char *member,
			   struct bytes contents)
{
	const struct cache *cache = context;
	return cache_store(cache->folder, build, member, write_contents, &contents);
}

static struct error *update_file(struct cache *cache, const char *path)
{
	AUTO_FREE char *whole = whole_path(cache, path);
	struct build build = { .path = whole };
	TRY(build_id_of_file(cache->root, path, &build.id));
	bool found;
	TRY(build_files_each(&(struct search_scope){ cache->root }, &build, store, cache, &found));
	if (!found) {
		/* It has a build id and no code, so it is a debug file. */
		AUTO_ELF_FILE struct elf_file *debug = elf_file_open(cache->root, path);
		if (!debug)
			return error_new("cannot read %s", path);
		TRY(store(cache, &build, "debug", debug->bytes));
	}
	tell(cache, "stored", &build);
	return NULL;
}

static struct error *add_file(struct cache *cache, const char *path)
{
	struct build build = { .path = (char *)path };
	TRY(build_id_of_file(cache->root, path, &build.id));
	if (!cache_has(cache->folder, &build.id))
		return update_file(cache, path);
	tell(cache, "already has", &build);
	return NULL;
}

/* All of them, or with `id` only that one. */
static struct error *remove_builds(struct cache *cache, const build_list *builds,
				   const struct build_id *id, const char *path)
{
	bool has_removed = false;
	vector_each(build, builds) {
		if (id && !build_id_equal(id, &build->id))
			continue;
		TRY(cache_remove(cache->folder, build));
		tell(cache, "removed", build);
		has_removed = true;
	}
	if (path && !has_removed)
		warning("%s is not in the cache", path);
	return NULL;
}

static struct error *remove_file(struct cache *cache, const char *path)
{
	struct build_id id;
	struct error *error = build_id_of_file(cache->root, path, &id);
	if (error)
		return error_hint(error, "--purge removes a file's builds by its path alone");
	AUTO_BUILDS build_list builds = { 0 };
	TRY(cache_list(cache->folder, &builds));
	return remove_builds(cache, &builds, &id, path);
}

static struct error *purge_file(struct cache *cache, const char *path)
{
	AUTO_FREE char *whole = whole_path(cache, path);
	AUTO_BUILDS build_list builds = { 0 };
	cache_builds_of(cache->folder, whole, &builds);
	return remove_builds(cache, &builds, NULL, path);
}

static struct error *purge_all(struct cache *cache)
{
	AUTO_BUILDS build_list builds = { 0 };
	TRY(cache_list(cache->folder, &builds));
	return remove_builds(cache, &builds, NULL, NULL);
}

/* One bad file does not keep the others out. */
static void for_each_file(struct invocation *call, struct cache *cache, const text_vector *paths,
			  struct error *(*act)(struct cache *cache, const char *path))
{
	vector_each(path, paths) {
		struct error *error = act(cache, *path);
		if (error) {
			console_say_error(error);
			call->exit_status = 1;
		}
		error_destroy(error);
	}
}

static struct error *list_builds(struct invocation *call, const struct cache *cache)
{
	const struct settings *settings = call->settings;
	AUTO_BUILDS build_list shown = { 0 };
	AUTO_BUILDS build_list recorded = { 0 };
	if (settings->lists)
		TRY(cache_list(cache->folder, &shown));
	else
		TRY(builds_of_recordings(&settings->missing, false, &recorded));
	vector_each(build, &recorded)
		if (!cache_has(cache->folder, &build->id))
			build_list_add(&shown, &build->id, build->path);
	builds_write(call->out, &shown, settings->as_json);
	return NULL;
}

static struct error *open_root(u64 pid, int *root)
{
	AUTO_FREE char *path = text_format("/proc/%" PRIu64 "/root", pid);
	*root = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return *root < 0 ? error_system(errno, "cannot open %s", path) : NULL;
}

static struct error *run_buildid_cache(struct invocation *call)
{
	const struct settings *settings = call->settings;
	const bool shows = settings->lists || settings->missing.paths.count;
	if (!shows && !settings->purges_all && !settings->added.count && !settings->updated.count &&
	    !settings->removed.count && !settings->purged.count)
		return error_usage("say what to do: --add, --update, --remove, --purge, "
				   "--purge-all, --list or --missing");
	if (settings->lists && settings->missing.paths.count)
		return error_usage("--list and --missing cannot be used together");
	AUTO_FREE char *folder = NULL;
	TRY(find_cache_folder(&folder));
	AUTO_CLOSE int root = -1;
	if (settings->target)
		TRY(open_root(settings->target, &root));
	struct cache cache = { folder, root, settings->is_verbose };
	if (settings->purges_all)
		TRY(purge_all(&cache));
	for_each_file(call, &cache, &settings->purged, purge_file);
	for_each_file(call, &cache, &settings->removed, remove_file);
	for_each_file(call, &cache, &settings->added, add_file);
	for_each_file(call, &cache, &settings->updated, update_file);
	return shows ? list_builds(call, &cache) : NULL;
}

#define FIELD(name) offsetof(struct settings, name)

static const struct option options[] = {
	{ 'a', "add", "FILES", option_words, FIELD(added),
	  "copy these, and their debug files, into the cache" },
	{ 'u', "update", "FILES", option_words, FIELD(updated),
	  "the same, replacing what the cache has for their build ids" },
	{ 'r', "remove", "FILES", option_words, FIELD(removed),
	  "remove the builds that these files now are" },
	{ 'p', "purge", "FILES", option_words, FIELD(purged),
	  "remove every build that was added under these paths" },
	{ 'P', "purge-all", NULL, option_flag, FIELD(purges_all), "empty the cache" },
	{ 'l', "list", NULL, option_flag, FIELD(lists), "list the cache" },
	{ 'M', "missing", "FILE", option_texts, FIELD(missing.paths),
	  "list the builds of this recording that the cache lacks" },
	{ 0, "target-ns", "PID", option_unsigned, FIELD(target),
	  "the paths are those that this process sees, as in a container" },
	{ 0, "json", NULL, option_flag, FIELD(as_json), "print a list as a JSON array" },
	{ 'v', "verbose", NULL, option_flag, FIELD(is_verbose), "say what is stored and removed" },
	{ 'f', "force", NULL, option_flag, FIELD(missing.force),
	  "accepted as in perf; sear reads files of any owner" },
	{ 0 },
};

static const struct command command = {
	.name = "buildid-cache",
	.summary = "keep copies of programs by build id, where perf keeps them",
	.usage = "OPTIONS",
	.description =
		"The cache is ~/.debug, or $PERF_BUILDID_DIR. FILES are separated by commas.",
	.examples = "sear buildid-cache --add ./server,./libserver.so\n"
		    "sear buildid-cache --missing perf.data\n"
		    "sear buildid-cache --purge ./server",
	.syntax.groups = (const struct option_group[]){ { "Options", options }, { 0 } },
	.syntax.refused = "-k --kcore --debuginfod",
	.settings_size = sizeof(struct settings),
	.run = run_buildid_cache,
};
REGISTER_COMMAND(command);
