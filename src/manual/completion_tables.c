#include "base/text.h"
#include "manual/manual.h"

/* What a shell can offer as the option's value: a kind that its script knows, or "a|b|c". */
static const char *kind_of_value(const struct option *option)
{
	static const struct {
		const char *value_name, *kind;
	} kinds[] = {
		{ "FILE", "file" },	{ "FILES", "file" },	 { "PATH", "file" },
		{ "FOLDER", "folder" }, { "FOLDERS", "folder" }, { "PID", "pid" },
		{ "PIDS", "pid" },	{ "USER", "user" },	 { "EVENTS", "event" },
	};
	const char *name = option->value_name;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (text_equal(name, kinds[i].value_name))
			return kinds[i].kind;
	bool is_choice = strchr(name, '|') && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz|-")];
	return is_choice ? name : "other";
}

/* The same for the words that follow its options. */
static const char *kind_of_words(const struct command *command)
{
	return command->syntax.stops_at_word ? "command" : command->takes_words ? "file" : "other";
}

struct dialect {
	void (*write_command)(struct output *out, const struct command *command);
	void (*write_flag)(struct output *out, const char *flag, const struct option *option);
};

static void write_flags(struct output *out, const struct dialect *dialect,
			const struct command *command)
{
	AUTO_VECTOR shown_option_list options = { 0 };
	options_list_shown(&command->syntax, &options);
	vector_each(shown, &options) {
		if (shown->letter)
			dialect->write_flag(out, (char[]){ '-', shown->letter, '\0' },
					    shown->option);
		if (shown->option->name) {
			AUTO_FREE char *flag = text_format("--%s", shown->option->name);
			dialect->write_flag(out, flag, shown->option);
		}
	}
}

/* The branch for `command`, or for sear itself, and those of everything below it. */
static void write_branches(struct output *out, const struct dialect *dialect,
			   const struct command *command)
{
	const char *name = command ? command->name : "";
	AUTO_VECTOR command_list commands = { 0 };
	commands_under(name, &commands);
	output_format(out, "\t'%s')\n\t\trest=%s\n\t\tsubcommands=(", name,
		      command ? kind_of_words(command) : "other");
	vector_each(inner, &commands)
		dialect->write_command(out, *inner);
	output_text(out, " )\n\t\tflags=(");
	if (command)
		write_flags(out, dialect, command);
	output_text(out, " )\n\t\t;;\n");
	vector_each(inner, &commands)
		write_branches(out, dialect, *inner);
}

static void write_table(struct output *out, const struct dialect *dialect)
{
	output_text(out, "_sear_describe() {\n\tcase $1 in\n");
	write_branches(out, dialect, NULL);
	output_text(out, "\tesac\n}");
}

/* ---- bash: 'latency', '--quiet', '--input=file' ---- */

static void write_bash_command(struct output *out, const struct command *command)
{
	output_format(out, " %s", command_last_word(command));
}

static void write_bash_flag(struct output *out, const char *flag, const struct option *option)
{
	if (option->value_name && option->value == VALUE_REQUIRED)
		output_format(out, " '%s=%s'", flag, kind_of_value(option));
	else
		output_format(out, " '%s'", flag);
}

void bash_table_write(struct output *out)
{
	write_table(out, &(struct dialect){ write_bash_command, write_bash_flag });
}

/* ---- zsh: the specifications of _describe and _arguments ---- */

static void write_zsh_text(struct output *out, const char *text)
{
	for (; *text; text++) {
		if (*text == '\'')
			output_text(out, "'\\'");
		if (strchr("[]:\\", *text))
			output_char(out, '\\');
		output_char(out, *text);
	}
}

static void write_zsh_command(struct output *out, const struct command *command)
{
	output_format(out, "\n\t\t\t'%s:", command_last_word(command));
	write_zsh_text(out, command->summary);
	output_char(out, '\'');
}

static void write_zsh_flag(struct output *out, const char *flag, const struct option *option)
{
	static const char *const joints[2][2] = { { "+", "-" }, { "=", "=-" } };
	bool is_long = flag[1] == '-', is_optional = option->value != VALUE_REQUIRED;
	output_format(out, "\n\t\t\t'*%s%s[", flag,
		      option->value_name ? joints[is_long][is_optional] : "");
	write_zsh_text(out, option->help);
	output_char(out, ']');
	if (option->value_name) {
		output_text(out, is_optional ? "::" : ":");
		write_zsh_text(out, option->value_name);
		output_format(out, ":{_sear_value \"%s\"}", kind_of_value(option));
	}
	output_char(out, '\'');
}

void zsh_table_write(struct output *out)
{
	output_text(out, "#compdef sear\n");
	write_table(out, &(struct dialect){ write_zsh_command, write_zsh_flag });
}
