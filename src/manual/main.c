#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cmd/console.h"
#include "manual/manual.h"

const char *command_last_word(const struct command *command)
{
	const char *space = strrchr(command->name, ' ');
	return space ? space + 1 : command->name;
}

void commands_under(const char *group, command_list *found)
{
	AUTO_VECTOR command_list all = { 0 };
	commands_list(&all);
	vector_each(command, &all) {
		AUTO_FREE char *name = text_format("%s%s%s", group, *group ? " " : "",
						   command_last_word(*command));
		if (text_equal(name, (*command)->name))
			vector_push(found, *command);
	}
}

/* The table takes the place of the script's first line. */
static struct error *write_completion(void (*write_table)(struct output *), const char *path)
{
	AUTO_FREE char *script = file_text("%s", path);
	if (!script)
		return error_new("cannot read %s", path);
	AUTO_OUTPUT struct output out = output_to(STDOUT_FILENO, "standard output");
	write_table(&out);
	output_format(&out, "%s\n", strchrnul(script, '\n'));
	return output_flush(&out);
}

static struct error *run(const char *kind, const char *path)
{
	if (text_equal(kind, "man"))
		return man_pages_write(path);
	if (text_equal(kind, "bash"))
		return write_completion(bash_table_write, path);
	if (text_equal(kind, "zsh"))
		return write_completion(zsh_table_write, path);
	return error_usage("usage: sear-manual man FOLDER | bash SCRIPT | zsh SCRIPT");
}

int main(int argc, char **argv)
{
	struct error *error = argc == 3 ? run(argv[1], argv[2]) : run("", "");
	if (!error)
		return 0;
	console_say_error(error);
	error_destroy(error);
	return 1;
}
