#include "cmd/served_files.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/browse/collector.h"
#include "analysis/builds.h"
#include "base/folder.h"
#include "base/text.h"
#include "base/threads.h"
#include "cmd/console.h"
#include "cmd/input_file.h"

#define MAX_WARNINGS 8
/* Stands for all of the folder's files as one recording. */
#define WHOLE_FOLDER "."
#define QUIET_SECONDS 3

struct reading {
	struct profile profile;
	struct collector collector;
};

/* A reader's warnings, such as of damage, belong on the page too. Its handler has no context. */
static fact_list warnings;
static pthread_mutex_t warnings_lock = PTHREAD_MUTEX_INITIALIZER;

static void keep_warning(const char *message)
{
	console_say("%s", message);
	HOLD_LOCK(&warnings_lock);
	if (warnings.count < MAX_WARNINGS)
		facts_add(&warnings, FACT_ADVICE, "%s", message);
}

static void take_warnings(fact_list *facts)
{
	HOLD_LOCK(&warnings_lock);
	if (facts)
		facts_add_all(facts, &warnings);
	facts_deinit(&warnings);
	warnings = (fact_list){ 0 };
}

static void reading_init(struct reading *reading)
{
	profile_init(&reading->profile);
	collector_init(&reading->collector);
}

static void reading_deinit(struct reading *reading)
{
	collector_deinit(&reading->collector);
	profile_deinit(&reading->profile);
}

static struct error *read_recording(const struct input_options *input, struct reading *reading)
{
	take_warnings(NULL);
	reading->collector.hides_inlined = input->naming.no_inline;
	struct error *error = input_read(input, &reading->profile, &reading->collector.sink);
	take_warnings(&reading->profile.facts);
	return error;
}

static struct error *read_pair(const struct input_options *input, const char *title,
			       const char *before_path, struct browsed **browsed)
{
	CLEANUP(reading_deinit) struct reading after;
	reading_init(&after);
	CLEANUP(reading_deinit) struct reading before;
	reading_init(&before);
	TRY(read_recording(input, &after));
	if (before_path) {
		char *path = (char *)before_path;
		TRY(read_recording(&(struct input_options){ { &path, 1 }, input->naming },
				   &before));
		builds_align(&before.profile, &after.profile);
	}
	*browsed = browsed_create();
	struct store *store = &(*browsed)->store;
	collector_finish(&after.collector, &after.profile, store,
			 title ? title : path_base(*input->paths.items));
	if (before_path)
		collector_finish(&before.collector, &before.profile, store, path_base(before_path));
	return NULL;
}

static struct error *open_given(struct catalogue *catalogue, const char *file, const char *before,
				struct browsed **browsed)
{
	*browsed = CONTAINER_OF(catalogue, struct served_files, catalogue)->opened->browsed;
	return NULL;
}

struct error *served_files_read(struct served_files *files, const struct input_options *input,
				const char *before)
{
	*files = (struct served_files){ { .open = open_given } };
	warning_set_handler(keep_warning);
	return read_pair(input, NULL, before, &files->opened->browsed);
}

/* NULL unless it is directly in the folder. A symbolic link could lead out of it. */
static char *find_file(const struct served_files *files, const char *name, struct stat *status)
{
	if (*name == '.' || strchr(name, '/'))
		return NULL;
	AUTO_FREE char *path = text_format("%s/%s", files->folder, name);
	AUTO_FREE char *data = text_format("%s/data", path);
	if (lstat(path, status) < 0 ||
	    (S_ISDIR(status->st_mode) && input_is_directory_form(path) && lstat(data, status) < 0))
		return NULL;
	return S_ISREG(status->st_mode) ? text_copy(path) : NULL;
}

static struct error *list_names(const char *folder, text_vector *names)
{
	int failure = folder_list(folder, "*", names);
	return failure ? error_system(failure, "cannot read the folder %s", folder) : NULL;
}

static bool is_readable_profile(const char *path)
{
	return access(path, R_OK) == 0 && input_is_profile(path);
}

static struct error *list_folder(struct catalogue *catalogue, served_file_vector *listed)
{
	const struct served_files *files = CONTAINER_OF(catalogue, struct served_files, catalogue);
	CLEANUP(text_vector_deinit) text_vector names = { 0 };
	TRY(list_names(files->folder, &names));
	vector_each(name, &names) {
		struct stat status;
		AUTO_FREE char *path = find_file(files, *name, &status);
		if (path && is_readable_profile(path))
			vector_push(listed, (struct served_file){ text_copy(*name), status.st_size,
								  status.st_mtime });
	}
	return NULL;
}

static struct error *identify(const struct served_files *files, const char *name, char **path,
			      struct output *identity)
{
	struct stat status;
	*path = find_file(files, name, &status);
	if (!*path)
		return error_system(ENOENT, "cannot open %s", name);
	output_format(identity, "%s/%" PRIu64 "/%" PRIu64 ".%ld/", name, (u64)status.st_size,
		      (u64)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
	return NULL;
}

/* A file that is still growing is not read again for each question, but when the next one begins.
 */
static struct error *identify_whole(const struct served_files *files, text_vector *paths,
				    struct output *identity)
{
	CLEANUP(text_vector_deinit) text_vector names = { 0 };
	TRY(list_names(files->folder, &names));
	vector_sort(&names, input_compare_names);
	vector_each(name, &names) {
		struct stat status;
		AUTO_FREE char *path = find_file(files, *name, &status);
		if (!path || !input_is_merged(*name) || !is_readable_profile(path))
			continue;
		bool is_growing = time(NULL) - status.st_mtime < QUIET_SECONDS;
		output_format(identity, "%s/%" PRIu64 "/", *name,
			      is_growing ? 0 : (u64)status.st_mtime);
		vector_push(paths, text_copy(path));
	}
	return paths->count ? NULL : error_system(ENOENT, "the folder holds no recording");
}

static void forget(struct opened_recording *opened)
{
	browsed_destroy(opened->browsed);
	free(opened->identity);
	*opened = (struct opened_recording){ 0 };
}

static bool holds(const struct opened_recording *opened, const char *identity)
{
	return opened->identity && text_equal(opened->identity, identity);
}

static struct error *open_in_folder(struct catalogue *catalogue, const char *file,
				    const char *before, struct browsed **browsed)
{
	struct served_files *files = CONTAINER_OF(catalogue, struct served_files, catalogue);
	if (!file)
		return error_usage("file must name one of the recordings that api/files lists");
	AUTO_OUTPUT struct output identity = OUTPUT_IN_MEMORY;
	CLEANUP(text_vector_deinit) text_vector paths = { 0 };
	AUTO_FREE char *before_path = NULL;
	bool is_whole = text_equal(file, WHOLE_FOLDER);
	TRY(is_whole ? identify_whole(files, &paths, &identity) :
		       identify(files, file, vector_at(&paths, 0), &identity));
	if (before)
		TRY(identify(files, before, &before_path, &identity));
	size_t at = 0;
	while (at + 1 < ARRAY_SIZE(files->opened) &&
	       !holds(&files->opened[at], output_contents(&identity)))
		at++;
	if (!holds(&files->opened[at], output_contents(&identity))) {
		forget(&files->opened[at]);
		TRY(read_pair(&(struct input_options){ paths, files->input->naming },
			      is_whole ? "the whole folder" : NULL, before_path,
			      &files->opened[at].browsed));
		files->opened[at].identity = text_copy(output_contents(&identity));
	}
	struct opened_recording found = files->opened[at];
	memmove(files->opened + 1, files->opened, at * sizeof found);
	files->opened[0] = found;
	*browsed = found.browsed;
	return NULL;
}

struct error *served_files_offer(struct served_files *files, const struct input_options *input,
				 const char *folder)
{
	*files = (struct served_files){ { list_folder, open_in_folder }, input, folder };
	warning_set_handler(keep_warning);
	memory_prefer_speed();
	CLEANUP(text_vector_deinit) text_vector names = { 0 };
	return list_names(folder, &names);
}

void served_files_deinit(struct served_files *files)
{
	for (size_t i = 0; i < ARRAY_SIZE(files->opened); i++)
		forget(&files->opened[i]);
	take_warnings(NULL);
}
