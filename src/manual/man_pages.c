#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/text.h"
#include "manual/manual.h"

/* What roff would turn into typography stays as it is typed. */
static void write_escaped(struct output *out, const char *text, size_t length)
{
	static const char *const escapes[128] = {
		['\\'] = "\\e",	 ['-'] = "\\-",	  ['\''] = "\\(aq",
		['`'] = "\\(ga", ['~'] = "\\(ti", ['^'] = "\\(ha"
	};
	for (size_t i = 0; i < length; i++) {
		u8 character = text[i];
		if (character == '.' && (i == 0 || text[i - 1] == '\n'))
			output_text(out, "\\&");
		if (character < ARRAY_SIZE(escapes) && escapes[character])
			output_text(out, escapes[character]);
		else
			output_char(out, text[i]);
	}
}

static void write_between(struct output *out, const char *before, const char *text,
			  const char *after)
{
	output_text(out, before);
	write_escaped(out, text, strlen(text));
	output_text(out, after);
}

static void write_synopsis(struct output *out, const struct command *command)
{
	for (const char *form = command->usage;; form++) {
		size_t length = strcspn(form, "\n");
		write_between(out, "\\fBsear ", command->name, "\\fR ");
		write_escaped(out, form, length);
		output_char(out, '\n');
		form += length;
		if (!*form)
			return;
		output_text(out, ".br\n");
	}
}

static void write_option(struct output *out, const struct shown_option *shown)
{
	static const char *const before[] = { " \\fI", "[=\\fI", " [\\fI" };
	const struct option *option = shown->option;
	output_text(out, ".TP\n");
	if (shown->letter)
		output_format(out, "\\fB\\-%c\\fR%s", shown->letter, option->name ? ", " : "");
	if (option->name)
		write_between(out, "\\fB\\-\\-", option->name, "\\fR");
	if (option->value_name)
		write_between(out, before[option->value], option->value_name,
			      option->value == VALUE_REQUIRED ? "\\fR" : "\\fR]");
	write_between(out, "\n", option->help, "\n");
}

static void write_options(struct output *out, const struct command *command, const char *heading)
{
	AUTO_VECTOR shown_option_list options = { 0 };
	options_list_shown(&command->syntax, &options);
	if (options.count)
		output_text(out, heading);
	vector_each(shown, &options) {
		if (shown->title && !(*heading && text_equal(shown->title, "Options")))
			write_between(out, ".SS \"", shown->title, "\"\n");
		write_option(out, shown);
	}
}

static void write_examples(struct output *out, const struct command *command, const char *heading)
{
	if (!command->examples)
		return;
	output_text(out, heading);
	write_between(out, ".EX\n", command->examples, "\n.EE\n");
}

static void write_subcommands(struct output *out, const struct command *group)
{
	AUTO_VECTOR command_list commands = { 0 };
	commands_under(group->name, &commands);
	vector_each(command, &commands) {
		write_between(out, ".SH \"sear ", (*command)->name, "\"\n");
		write_synopsis(out, *command);
		write_between(out, ".PP\n", (*command)->summary, "\n");
		if ((*command)->description)
			write_between(out, ".PP\n", (*command)->description, "\n");
		write_options(out, *command, "");
		write_examples(out, *command, ".SS Examples\n");
		write_subcommands(out, *command);
	}
}

static void write_head(struct output *out, const char *page, const char *summary)
{
	write_between(out, ".TH ", page, " 1 \"\" \"sear " SEAR_VERSION "\" \"sear manual\"\n");
	write_between(out, ".ad l\n.nh\n.SH NAME\n", page, " \\- ");
	write_between(out, "", summary, "\n.SH SYNOPSIS\n");
}

static void write_command_page(struct output *out, const char *page, const struct command *command)
{
	write_head(out, page, command->summary);
	write_synopsis(out, command);
	if (command->description)
		write_between(out, ".SH DESCRIPTION\n", command->description, "\n");
	write_options(out, command, ".SH OPTIONS\n");
	write_examples(out, command, ".SH EXAMPLES\n");
	write_subcommands(out, command);
	write_between(out, ".SH \"SEE ALSO\"\n\\fBsear\\fR(1), and \\fIdocs/commands/",
		      command->name, ".md\\fR in sear's documentation\n");
}

static void write_overview(struct output *out, const command_list *commands)
{
	write_head(out, "sear", "a Linux profiler with perf's commands, and whole, named stacks");
	output_text(
		out,
		"\\fBsear\\fR [\\fB\\-\\-no\\-pager\\fR] \\fICOMMAND\\fR [\\fIOPTIONS\\fR]\n.br\n"
		"\\fBsear help\\fR [\\fICOMMAND\\fR]\n.br\n"
		"\\fBsear version\\fR\n"
		".SH DESCRIPTION\n"
		"sear unwinds and names stacks while it records. Programs need no frame pointers,\n"
		"and a recording reads the same on another machine.\n"
		".SH COMMANDS\n");
	vector_each(command, commands) {
		write_between(out, ".TP\n\\fBsear\\-", (*command)->name, "\\fR(1)\n");
		write_between(out, "", (*command)->summary, "\n");
	}
	output_text(
		out,
		".SH \"EXIT STATUS\"\n"
		"That of the profiled command; else 0, 1 for a failure, and 2 for wrong usage.\n"
		".SH \"SEE ALSO\"\n"
		"The guides and the reference are in \\fIshare/doc/sear\\fR under sear's prefix.\n");
}

static struct error *save(const char *folder, const char *page, const struct output *text)
{
	AUTO_FREE char *path = text_format("%s/%s.1", folder, page);
	TRY(folder_make_parents(path));
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	int failure = fd < 0 ? errno : file_write_all(fd, text->data, text->size);
	return failure ? error_system(failure, "cannot write %s", path) : NULL;
}

struct error *man_pages_write(const char *folder)
{
	AUTO_VECTOR command_list commands = { 0 };
	commands_under("", &commands);
	AUTO_OUTPUT struct output text = OUTPUT_IN_MEMORY;
	write_overview(&text, &commands);
	TRY(save(folder, "sear", &text));
	vector_each(command, &commands) {
		AUTO_FREE char *page = text_format("sear-%s", (*command)->name);
		text.size = 0;
		write_command_page(&text, page, *command);
		TRY(save(folder, page, &text));
	}
	return NULL;
}
