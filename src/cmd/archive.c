#include <sys/stat.h>

#include "base/text.h"
#include "cmd/builds.h"
#include "cmd/command.h"
#include "cmd/console.h"
#include "cmd/input_file.h"
#include "cmd/result_file.h"
#include "object/bundle.h"

struct settings {
	struct input_options input;
	const char *output;
	bool unpacks;
};

static struct error *add_builds(struct bundle *bundle, const build_list *builds,
				const struct naming_options *naming, size_t *count)
{
	const struct search_scope scope = { .root = -1,
					    .symfs = naming->symfs,
					    .debug_files = naming->debug_files };
	vector_each(build, builds) {
		char text[BUILD_ID_TEXT_SIZE];
		AUTO_FREE char *progress = text_format("packing %s", build->path);
		console_progress(progress);
		bool found;
		TRY(build_files_each(&scope, build, bundle_add, bundle, &found));
		*count += found;
		if (!found)
			warning("%s is left out: nothing readable here has its build id, %s",
				build->path, build_id_text(&build->id, text));
	}
	if (*count)
		return NULL;
	return error_hint(error_new("none of the recording's files is on this machine"),
			  "run this where it was recorded, or name their folder with --symfs");
}

static char *default_output(const char *input)
{
	if (text_equal(input, "-"))
		return text_copy("profile.tar.bz2");
	int length = (int)strlen(input);
	while (length > 1 && input[length - 1] == '/')
		length--;
	return text_format("%.*s.tar.bz2", length, input);
}

static struct error *pack(struct invocation *call)
{
	struct settings *settings = call->settings;
	text_vector *paths = &settings->input.paths;
	for (char **word = call->words; *word; word++)
		vector_push(paths, text_copy(*word));
	if (!paths->count)
		TRY(input_list(&(struct input_options){ 0 }, paths));
	AUTO_BUILDS build_list builds = { 0 };
	TRY(builds_of_recordings(&settings->input, true, &builds));
	if (!builds.count)
		return error_new("%s has no samples in a file with a build id", paths->items[0]);

	AUTO_FREE char *name =
		settings->output ? text_copy(settings->output) : default_output(paths->items[0]);
	/* It holds the kernel's addresses, and programs that may not be for everyone. */
	umask(S_IRWXG | S_IRWXO);
	CLEANUP(result_file_deinit) struct result_file result = { 0 };
	TRY(result_file_open(&result, name, paths, call->out));
	struct bundle *bundle;
	TRY(bundle_create(result.out, name, &bundle));
	size_t count = 0;
	struct error *error = add_builds(bundle, &builds, &settings->input.naming, &count);
	TRY(error_first(error, bundle_finish(bundle)));
	TRY(result_file_finish(&result));
	if (!text_equal(name, "-"))
		console_say("wrote %zu of %zu builds to %s; on the other machine: "
			    "sear archive --unpack %s",
			    count, builds.count, name, path_base(name));
	return NULL;
}

static struct error *unpack(struct invocation *call)
{
	const struct settings *settings = call->settings;
	if (!call->word_count || settings->output || settings->input.paths.count)
		return error_usage("--unpack takes only the bundles: sear archive --unpack FILE");
	AUTO_FREE char *folder = NULL;
	TRY(find_cache_folder(&folder));
	for (char **path = call->words; *path; path++) {
		AUTO_BUILDS build_list stored = { 0 };
		TRY(bundle_unpack(*path, folder, &stored));
		if (!stored.count)
			return error_new("%s holds no entries of a build-id cache", *path);
		console_say("put %zu build%s from %s into %s", stored.count,
			    stored.count == 1 ? "" : "s", *path, folder);
	}
	return NULL;
}

static struct error *run_archive(struct invocation *call)
{
	const struct settings *settings = call->settings;
	return settings->unpacks ? unpack(call) : pack(call);
}

#define FIELD(name) offsetof(struct settings, name)

static const struct option options[] = {
	{ 'i', "input", "FILE", option_texts, FIELD(input.paths),
	  "the recording, if it is not given as a word; may be repeated" },
	{ 'o', "output", "FILE", option_text, FIELD(output),
	  "NAME.tar.bz2 (the default), .tar.gz, .tar.xz, .tar.zst or .tar" },
	{ 0, "symfs", "FOLDER", option_text, FIELD(input.naming.symfs),
	  "look for programs and libraries under this folder" },
	{ 0, "debug-dir", "FOLDER", option_debug_files, FIELD(input.naming.debug_files),
	  "look for them and their debug files anywhere below, by build id" },
	{ 0, "unpack", NULL, option_flag, FIELD(unpacks),
	  "put the contents of bundles into the build-id cache" },
	{ 0 },
};

static const struct command command = {
	.name = "archive",
	.summary = "bundle the programs of a recording for another machine",
	.usage = "[OPTIONS] [RECORDING]...\n"
		 "--unpack BUNDLE...",
	.examples = "sear archive perf.data\n"
		    "sear archive -o programs.tar.zst profile.sear\n"
		    "sear archive --unpack perf.data.tar.bz2",
	.syntax.groups = (const struct option_group[]){ { "Options", options }, { 0 } },
	.takes_words = true,
	.settings_size = sizeof(struct settings),
	.run = run_archive,
};
REGISTER_COMMAND(command);
