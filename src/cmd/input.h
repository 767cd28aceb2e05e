/* Recorded input, shared by every command that reads. */
#pragma once

#include "cmd/options.h"
#include "profile/sink.h"

/* Zeroed, it means the defaults. */
struct input_options {
	text_vector paths;
	struct naming_options naming;
	bool force; /* perf's -f; sear reads files of any owner */
	bool only_fields; /* the sink has no use for the sampled code: see pipeline/direct.h */
};

/* For a group whose offset is that of a struct input_options. */
extern const struct option input_options[];

/* A usage error if they hold an option that a live target has no use for. */
MUST_USE struct error *input_refuse_naming(const struct input_options *options);
/* What is read without -i, or NULL if there is no such file. */
const char *input_default_path(void);
/* A usage error if a word of the command line is a recording that lacks its -i. */
MUST_USE struct error *input_refuse_as_word(const char *word);
/* Reads each input, whatever its kind, into the profile and the sink. Every frame is then named. */
MUST_USE struct error *input_read(const struct input_options *options, struct profile *profile,
				  struct sink *sink);
