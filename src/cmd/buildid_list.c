#include "base/file.h"
#include "base/text.h"
#include "cmd/builds.h"
#include "cmd/command.h"
#include "object/elf_file.h"

#define KERNEL_NOTES "/sys/kernel/notes"

struct settings {
	struct input_options input;
	bool only_hit, wants_kernel, as_json;
};

static bool is_elf(const char *path)
{
	char magic[SELFMAG];
	AUTO_CLOSE int fd = file_open_regular(-1, path);
	return fd >= 0 && file_read_all(fd, magic, SELFMAG) == SELFMAG &&
	       memcmp(magic, ELFMAG, SELFMAG) == 0;
}

static struct error *add_kernel(build_list *builds)
{
	struct build_id id = build_id_of_notes(KERNEL_NOTES);
	if (!id.size)
		return error_new("the running kernel shows no build id in " KERNEL_NOTES);
	build_list_add(builds, &id, "[kernel.kallsyms]");
	return NULL;
}

static struct error *add_binaries(const text_vector *paths, build_list *builds)
{
	vector_each(path, paths) {
		struct build_id id;
		TRY(build_id_of_file(-1, *path, &id));
		build_list_add(builds, &id, *path);
	}
	return NULL;
}

static struct error *run_buildid_list(struct invocation *call)
{
	const struct settings *settings = call->settings;
	const text_vector *paths = &settings->input.paths;
	const bool has_binaries = paths->count && is_elf(paths->items[0]);
	AUTO_BUILDS build_list builds = { 0 };
	if (settings->wants_kernel)
		TRY(add_kernel(&builds));
	else if (has_binaries)
		TRY(add_binaries(paths, &builds));
	else
		TRY(builds_of_recordings(&settings->input, settings->only_hit, &builds));
	char text[BUILD_ID_TEXT_SIZE];
	if ((settings->wants_kernel || has_binaries) && builds.count == 1 && !settings->as_json)
		output_format(call->out, "%s\n", build_id_text(&builds.items[0].id, text));
	else
		builds_write(call->out, &builds, settings->as_json);
	return NULL;
}

#define FIELD(name) offsetof(struct settings, name)

static const struct option options[] = {
	{ 'i', "input", "FILE", option_texts, FIELD(input.paths),
	  "a recording, or a program or library; may be repeated" },
	{ 'H', "with-hits", NULL, option_flag, FIELD(only_hit),
	  "only the files that a sampled stack passes through" },
	{ 'k', "kernel", NULL, option_flag, FIELD(wants_kernel), "the running kernel's build id" },
	{ 0, "json", NULL, option_flag, FIELD(as_json), "print a JSON array" },
	{ 'f', "force", NULL, option_flag, FIELD(input.force),
	  "accepted as in perf; sear reads files of any owner" },
	{ 0 },
};

static const struct command command = {
	.name = "buildid-list",
	.summary = "list the build ids in a recording",
	.usage = "[-i FILE] [OPTIONS]",
	.examples = "sear buildid-list -H -i perf.data\n"
		    "sear buildid-list -i /usr/bin/ls\n"
		    "sear buildid-list -k",
	.syntax.groups = (const struct option_group[]){ { "Options", options }, { 0 } },
	.syntax.refused = "-m --kernel-maps -v --verbose",
	.settings_size = sizeof(struct settings),
	.run = run_buildid_list,
};
REGISTER_COMMAND(command);
