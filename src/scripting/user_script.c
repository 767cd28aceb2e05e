#include "scripting/user_script.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/embedded.h"
#include "base/file.h"

static void add_word(text_vector *words, const char *word)
{
	vector_push(words, text_copy(word));
}

static void add_interpreter(text_vector *words, enum language language)
{
	if (language == LANGUAGE_PERL) {
		add_word(words, "perl");
		add_word(words, "-e");
		add_word(words, EMBEDDED_TEXT(src_scripting_helpers_pl));
		add_word(words, "-e");
		add_word(words, EMBEDDED_TEXT(src_scripting_runner_pl));
		add_word(words, "--");
	} else {
		add_word(words, "python3");
		add_word(words, "-c");
		/* -c puts the current folder first on the path, where any file could pass for a
		 * module. */
		vector_push(words,
			    text_format("import sys; sys.path[:] = filter(None, sys.path)\n%s",
					EMBEDDED_TEXT(src_scripting_runner_py)));
		add_word(words, EMBEDDED_TEXT(src_scripting_perf_core_py));
		add_word(words, EMBEDDED_TEXT(src_scripting_perf_util_py));
	}
}

static struct error *check_readable(const char *path)
{
	struct stat status;
	if (access(path, R_OK) < 0 || stat(path, &status) < 0)
		return error_system(errno, "cannot read the script %s", path);
	return S_ISDIR(status.st_mode) ? error_system(EISDIR, "cannot read the script %s", path) :
					 NULL;
}

struct error *user_script_start(struct user_script *script, const char *spec,
				char *const *arguments)
{
	*script = (struct user_script){ 0 };
	feed_init(&script->feed, LANGUAGE_PYTHON);
	const char *path;
	TRY(language_from_spec(spec, &script->feed.language, &path));
	TRY(check_readable(path));

	int ends[2];
	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_system(errno, "cannot start %s", path);
	AUTO_CLOSE int reader = ends[0];
	fcntl(reader, F_SETFD, 0);
	script->feed.out = output_to(ends[1], "the pipe to the script");

	CLEANUP(text_vector_deinit) text_vector words = { 0 };
	add_interpreter(&words, script->feed.language);
	vector_push(&words, text_format("%d", reader));
	add_word(&words, path);
	for (; *arguments; arguments++)
		add_word(&words, *arguments);
	vector_push(&words, NULL);
	TRY(child_prepare(&script->child, words.items, &(struct child_options){ 0 }));
	struct error *error = child_start(&script->child);
	script->child.name = NULL;
	return error_context(error, "%s needs its interpreter", path);
}

static void close_and_wait(struct user_script *script)
{
	if (script->feed.out.fd >= 0)
		close(file_take(&script->feed.out.fd));
	child_wait(&script->child);
}

int user_script_finish(struct user_script *script)
{
	output_text(&script->feed.out, "end\n");
	/* It can only fail because the script has left. */
	error_destroy(output_flush(&script->feed.out));
	close_and_wait(script);
	return script->child.exit_status;
}

void user_script_deinit(struct user_script *script)
{
	close_and_wait(script);
	feed_deinit(&script->feed);
}
