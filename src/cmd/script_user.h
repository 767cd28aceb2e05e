/* `sear script -s` and `-g`: running a user's script, and writing one to start from. */
#pragma once

#include "cmd/command.h"
#include "cmd/reading.h"

struct user_script_options {
	const char *script;
	const char *skeleton_language;
};

extern const struct option user_script_options[];

static inline bool user_script_is_wanted(const struct user_script_options *options)
{
	return options->script || options->skeleton_language;
}

/* The call's words are the script's arguments, and it gets the script's exit status. */
MUST_USE struct error *user_script_command(const struct user_script_options *options,
					   const struct reading_options *reading,
					   struct invocation *call);
