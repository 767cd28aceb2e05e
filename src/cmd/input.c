#include "cmd/input.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/folder.h"
#include "base/text.h"
#include "cmd/console.h"
#include "cmd/input_file.h"
#include "cmd/progress.h"

#define FIELD(member) offsetof(struct input_options, member)

const struct option input_options[] = {
	{ 'i', "input", "FILE", option_texts, FIELD(paths),
	  "a recording, a folder of them, or - for standard input; repeat to merge" },
	{ 0, "symfs", "FOLDER", option_text, FIELD(naming.symfs),
	  "look for programs and libraries under this folder" },
	{ 0, "debug-dir", "FOLDER", option_debug_files, FIELD(naming.debug_files),
	  "take names and lines from the files anywhere below, by build id; may be repeated" },
	{ 0, "kallsyms", "FILE", option_text, FIELD(naming.kallsyms),
	  "name kernel frames from this copy of /proc/kallsyms" },
	{ 'k', "vmlinux", "FILE", option_text, FIELD(naming.vmlinux),
	  "name kernel frames from this kernel image" },
	{ 0, "no-inline", NULL, option_flag, FIELD(naming.no_inline),
	  "leave out inlined functions" },
	{ 0, "no-demangle", NULL, option_flag, FIELD(naming.no_demangle),
	  "show C++ and Rust names as the linker has them" },
	{ 'f', "force", NULL, option_flag, FIELD(force),
	  "accepted as in perf; sear reads files of any owner" },
	{ 0 },
};

struct error *input_refuse_naming(const struct input_options *options)
{
	const struct naming_options *naming = &options->naming;
	if (naming_offers_files(naming) || naming->kallsyms || naming->no_demangle)
		return error_usage(
			"--symfs, --debug-dir, --kallsyms, --vmlinux and --no-demangle need -i FILE");
	return NULL;
}

static bool is_newer(const struct stat *a, const struct stat *b)
{
	if (a->st_mtim.tv_sec != b->st_mtim.tv_sec)
		return a->st_mtim.tv_sec > b->st_mtim.tv_sec;
	return a->st_mtim.tv_nsec > b->st_mtim.tv_nsec;
}

const char *input_default_path(void)
{
	struct stat own, perf;
	bool has_own = stat("profile.sear", &own) == 0;
	bool has_perf = stat("perf.data", &perf) == 0;
	if (has_perf && (!has_own || is_newer(&perf, &own)))
		return "perf.data";
	return has_own ? "profile.sear" : NULL;
}

static struct error *list_default(text_vector *paths)
{
	const char *path = input_default_path();
	/* perf prefers a pipe, and so hangs under ssh and in CI, where one is there by accident. */
	struct stat status;
	bool is_piped = fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode);
	if (!path && is_piped) {
		console_say(
			"reading standard input, as there is no profile.sear or perf.data here");
		vector_push(paths, text_copy("-"));
		return NULL;
	}
	if (!path)
		return error_hint(
			error_new("there is no profile.sear or perf.data in this folder"),
			"record one with `sear record -- COMMAND`, or name a file with -i (- for a pipe)");
	console_say("reading %s%s", path, is_piped ? "; -i - reads the pipe instead" : "");
	vector_push(paths, text_copy(path));
	return NULL;
}

struct error *input_refuse_as_word(const char *word)
{
	struct stat status;
	if (stat(word, &status) < 0 || !S_ISREG(status.st_mode) || !status.st_size ||
	    access(word, R_OK) < 0 || !input_is_profile(word))
		return NULL;
	return error_hint(error_usage("%s is a recording", word), "name it with -i: -i %s", word);
}

/* NAME.old is a recording that was replaced. */
bool input_is_merged(const char *name)
{
	return *name != '.' && !text_ends_with(name, ".old");
}

/* The file that --switch-output is still writing, NAME, comes after each NAME.TIMESTAMP. */
int input_compare_names(const void *a, const void *b)
{
	AUTO_FREE char *first = text_format("%s.~", *(char *const *)a);
	AUTO_FREE char *second = text_format("%s.~", *(char *const *)b);
	return strverscmp(first, second);
}

static bool holds_profile(const char *path)
{
	struct stat status;
	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
		return input_is_directory_form(path);
	if (input_is_profile(path))
		return true;
	warning("skipping %s, which is not a profile", path);
	return false;
}

static struct error *list_folder(const char *folder, text_vector *paths)
{
	CLEANUP(text_vector_deinit) text_vector names = { 0 };
	int failure = folder_list(folder, "*", &names);
	if (failure)
		return error_system(failure, "cannot read the folder %s", folder);
	vector_sort(&names, input_compare_names);
	size_t before = paths->count;
	vector_each(name, &names) {
		char *path = text_format("%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/",
					 *name);
		if (input_is_merged(*name) && holds_profile(path))
			vector_push(paths, path);
		else
			free(path);
	}
	return paths->count > before ? NULL : error_new("the folder %s holds no profile", folder);
}

struct error *input_list(const struct input_options *options, text_vector *paths)
{
	if (!options->paths.count)
		return list_default(paths);
	vector_each(path, &options->paths) {
		struct stat status;
		if (text_equal(*path, "-")) {
			vector_push(paths, text_copy(*path));
		} else if (stat(*path, &status) < 0) {
			return error_system(errno, "cannot open %s", *path);
		} else if (S_ISDIR(status.st_mode) && !input_is_directory_form(*path)) {
			TRY(list_folder(*path, paths));
		} else {
			vector_push(paths, text_copy(*path));
		}
	}
	return NULL;
}

static struct error *read_opened(struct input_file *file, size_t index, size_t count,
				 const struct input_options *options, struct profile *profile,
				 struct sink *sink)
{
	file->only_fields = options->only_fields;
	progress_begin_file(&file->stored, index, count);
	struct error *error = input_file_read(file, &options->naming, profile, sink);
	progress_end_file();
	return error;
}

/* The first `wanted` of the paths. */
static struct error *read_each(const text_vector *paths, size_t wanted,
			       const struct input_options *options, struct profile *profile,
			       struct sink *sink)
{
	for (size_t i = 0; i < wanted && !sink->is_done; i++) {
		struct input_file file;
		struct error *error = input_file_open(&file, paths->items[i]);
		if (!error)
			error = read_opened(&file, i, paths->count, options, profile, sink);
		TRY(error_first(error, input_file_close(&file)));
	}
	return NULL;
}

/* While the others are read, --switch-output may give the last one's name to a newer file. */
static struct error *read_holding_last(const text_vector *paths,
				       const struct input_options *options, struct profile *profile,
				       struct sink *sink)
{
	struct input_file last;
	struct error *error = input_file_open(&last, *vector_last(paths));
	if (!error)
		error = read_each(paths, paths->count - 1, options, profile, sink);
	if (!error && !sink->is_done)
		error = read_opened(&last, paths->count - 1, paths->count, options, profile, sink);
	return error_first(error, input_file_close(&last));
}

struct error *input_read(const struct input_options *options, struct profile *profile,
			 struct sink *sink)
{
	memory_prefer_speed();
	struct stat status;
	if (options->naming.symfs && stat(options->naming.symfs, &status) < 0)
		warning("cannot look under --symfs %s: %s", options->naming.symfs, strerror(errno));
	CLEANUP(text_vector_deinit) text_vector paths = { 0 };
	TRY(input_list(options, &paths));
	if (paths.count > 1 && stat(*vector_last(&paths), &status) == 0 && S_ISREG(status.st_mode))
		return read_holding_last(&paths, options, profile, sink);
	return read_each(&paths, paths.count, options, profile, sink);
}
