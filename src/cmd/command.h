/* A command: its options, its help, and the function that runs it. */
#pragma once

#include "cmd/options.h"

struct invocation {
	void *settings; /* filled from the options */
	char **words; /* what was not an option, ending in NULL */
	size_t word_count;
	char **argv; /* sear's whole command line */
	struct output *out; /* standard output, flushed afterwards */
	int exit_status; /* if it is left 0, an error makes it 1 or 2 */
};

struct command {
	const char *name; /* "report", or "sched latency" under "sched" */
	const char *summary; /* one line, lower case, no full stop */
	const char *usage; /* what follows the name; one form a line */
	const char *description; /* may be NULL */
	const char *examples; /* one a line */
	struct option_syntax syntax;
	bool takes_words; /* else a word that is no option is an error; implied by stops_at_word */
	size_t settings_size;
	const void *defaults; /* settings to start from; NULL for zeros */
	/* NULL for a command that only groups others. */
	struct error *(*run)(struct invocation *call);
};

/* The linker gathers the table of commands from these. */
#define REGISTER_COMMAND(variable)                               \
	static const struct command *const registered_##variable \
		__attribute__((used, section("sear_commands"))) = &(variable)

typedef VECTOR(const struct command *) command_list;

/* All of them, sorted by name. */
void commands_list(command_list *commands);
/* NULL if there is none. */
const struct command *command_find(const char *name);
void command_write_help(const struct command *command, struct output *output);
/* The commands directly under `group`, or the main ones for NULL. */
void commands_write_summaries(const char *group, struct output *output);
/* "unknown command", with the nearest name under `group`. */
NEVER_NULL struct error *command_unknown(const char *group, const char *typed);
