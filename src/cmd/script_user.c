#include "cmd/script_user.h"

#include <signal.h>
#include <unistd.h>

#include "cmd/console.h"
#include "cmd/progress.h"
#include "cmd/result_file.h"
#include "scripting/skeleton.h"
#include "scripting/user_script.h"

#define FIELD(name) offsetof(struct user_script_options, name)

const struct option user_script_options[] = {
	{ 's', "script", "FILE", option_text, FIELD(script),
	  "hand the samples to this Python or Perl script, written for perf" },
	{ 'g', "gen-script", "LANG", option_text, FIELD(skeleton_language),
	  "python or perl: write perf-script.py or .pl with a handler for each event" },
	{ 0 },
};

static struct error *ignore_samples(struct sink *sink, struct profile *profile,
				    const struct sample *samples, size_t count)
{
	return NULL;
}

static struct error *write_skeleton(const char *language_name, const struct input_options *input,
				    struct profile *profile)
{
	enum language language;
	if (!language_from_name(language_name, &language))
		return error_usage("-g takes python or perl, not '%s'", language_name);
	const char *path = language == LANGUAGE_PERL ? "perf-script.pl" : "perf-script.py";
	if (access(path, F_OK) == 0)
		return error_hint(error_new("%s exists, and may hold your own work", path),
				  "rename or remove it first");
	struct sink sink = { .samples = ignore_samples, .ignores_stacks = true };
	TRY(input_read(input, profile, &sink));
	CLEANUP(result_file_deinit) struct result_file result;
	TRY(result_file_open(&result, path, &input->paths, NULL));
	skeleton_write(result.out, language, &profile->events);
	TRY(result_file_finish(&result));
	console_say("wrote %s; run it with: sear script -s %s", path, path);
	return NULL;
}

struct error *user_script_command(const struct user_script_options *options,
				  const struct reading_options *reading, struct invocation *call)
{
	if (options->script && options->skeleton_language)
		return error_usage("choose one of -s and -g");
	CLEANUP(profile_deinit) struct profile profile;
	profile_init(&profile);
	if (options->skeleton_language)
		return write_skeleton(options->skeleton_language, &reading->input, &profile);
	CLEANUP(user_script_deinit) struct user_script script;
	/* The script prints by itself. */
	progress_end();
	TRY(user_script_start(&script, options->script, call->words));
	TRY(reading_run(reading, &profile, &script.feed.sink));
	int status = user_script_finish(&script);
	/* Its reader left, as `head` does, which is no failure. */
	call->exit_status = status == 128 + SIGPIPE ? 0 : status;
	return NULL;
}
