/* The options that say where `record` writes. */
#pragma once

#include "cmd/options.h"

/* SIGUSR2 ends a file too. */
struct switch_rule {
	bool is_on;
	u64 size, interval; /* 0 for none */
};

/* Zeroed, it means the defaults. */
struct destination_options {
	const char *path;
	const char *format;
	bool keeps_stacks, omits_code;
	struct switch_rule switches;
	u64 most_files;
	u64 kept_bytes; /* not 0 with --overwrite */
};

/* For a group whose offset is that of a struct destination_options. */
extern const struct option destination_options[];

static inline bool destination_has_series(const struct destination_options *options)
{
	return options->switches.is_on || options->kept_bytes;
}

/* Refuses what does not go together, and tells the kind of file. */
MUST_USE struct error *destination_options_check(const struct destination_options *options,
						 bool *is_perf);
