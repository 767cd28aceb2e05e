#include "cmd/command.h"

#include "base/text.h"

extern const struct command *const first_command[] __asm__("__start_sear_commands");
extern const struct command *const past_last_command[] __asm__("__stop_sear_commands");

static int compare_names(const void *a, const void *b)
{
	return strcmp((*(const struct command *const *)a)->name,
		      (*(const struct command *const *)b)->name);
}

void commands_list(command_list *commands)
{
	size_t count = ((uintptr_t)past_last_command - (uintptr_t)first_command) / sizeof(void *);
	for (size_t i = 0; i < count; i++)
		vector_push(commands, first_command[i]);
	vector_sort(commands, compare_names);
}

const struct command *command_find(const char *name)
{
	AUTO_VECTOR command_list commands = { 0 };
	commands_list(&commands);
	vector_each(command, &commands)
		if (text_equal((*command)->name, name))
			return *command;
	return NULL;
}

/* The last word of its name if it is directly under `group`, else NULL. */
static const char *name_under(const char *group, const struct command *command)
{
	const char *name = command->name;
	if (group && (!text_starts_with(name, group) || name[strlen(group)] != ' '))
		return NULL;
	name += group ? strlen(group) + 1 : 0;
	return strchr(name, ' ') ? NULL : name;
}

void commands_write_summaries(const char *group, struct output *output)
{
	AUTO_VECTOR command_list commands = { 0 };
	commands_list(&commands);
	const char *heading = "\nCommands:\n";
	vector_each(command, &commands) {
		const char *name = name_under(group, *command);
		if (!name)
			continue;
		output_format(output, "%s  %-15s %s\n", heading, name, (*command)->summary);
		heading = "";
	}
}

struct error *command_unknown(const char *group, const char *typed)
{
	AUTO_VECTOR command_list commands = { 0 };
	commands_list(&commands);
	struct suggestion suggestion = { .typed = typed };
	vector_each(command, &commands)
		if (name_under(group, *command))
			suggestion_offer(&suggestion, name_under(group, *command));
	AUTO_FREE char *prefix = group ? text_format("%s ", group) : text_copy("");
	struct error *error = error_usage("'%s%s' is not a sear command", prefix, typed);
	if (suggestion.best)
		return error_hint(error, "did you mean 'sear %s%s'?", prefix, suggestion.best);
	return error_hint(error, "'sear %s-h' lists the commands", prefix);
}

static void write_lines(struct output *output, const char *first, const char *others,
			const char *name, const char *text)
{
	for (const char *prefix = first;; prefix = others) {
		const char *end = strchrnul(text, '\n');
		output_format(output, "%s%s%s%.*s\n", prefix, name, *name && end > text ? " " : "",
			      (int)(end - text), text);
		if (!*end || !end[1])
			return;
		text = end + 1;
	}
}

void command_write_help(const struct command *command, struct output *output)
{
	output_format(output, "sear %s: %s\n\n", command->name, command->summary);
	write_lines(output, "Usage: sear ", "       sear ", command->name, command->usage);
	if (command->description)
		write_lines(output, "\n", "", "", command->description);
	commands_write_summaries(command->name, output);
	options_write_help(&command->syntax, output);
	if (command->examples)
		write_lines(output, "\nExamples:\n  ", "  ", "", command->examples);
}
