/* The formats of `sear export`. Each lives in a file of its own, export_NAME.c. */
#pragma once

#include "cmd/command.h"
#include "cmd/reading.h"

struct export_settings {
	struct reading_options reading;
	const char *format;
	const char *output;
	bool counts_samples;
	bool marks;
	bool as_stackcollapse;
};

struct export_format {
	const char *name;
	bool is_binary; /* not for a terminal */
	/* Calls reading_run() on the empty `profile` with a sink of its own, and writes to `out`.
	 */
	struct error *(*run)(const struct export_settings *settings, struct profile *profile,
			     struct output *out);
};

#define REGISTER_EXPORT_FORMAT(format)                               \
	static const struct export_format *const registered_##format \
		__attribute__((used, section("sear_export_formats"))) = &(format)
