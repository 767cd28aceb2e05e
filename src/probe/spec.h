/* What a user asks to probe, in perf's syntax. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/* Texts are owned, and NULL when absent. */
struct probe_spec {
	char *group, *name;
	char *function; /* a name, a glob, or an address as 0x... */
	char *file;
	char *pattern; /* a glob for the text of source lines */
	char *provider; /* then `function` names a USDT marker */
	u64 offset;
	u64 line; /* counted from the function's first, if there is a function */
	bool has_line, is_return;
	text_vector arguments;
};

/*
 *   [[GROUP:]NAME=] FUNCTION[@FILE][+OFFSET | %return | :LINE | ;PATTERN] [ARGUMENT...]
 *   [[GROUP:]NAME=] FILE:LINE | FILE;PATTERN [ARGUMENT...]
 *   [[GROUP:]NAME=] [%]sdt_PROVIDER:MARKER
 */
MUST_USE struct error *probe_spec_parse(const char *text, struct probe_spec *spec);
/* FUNCTION[@FILE][:LINE[+COUNT | -LAST]] or FILE[:LINE[+COUNT | -LAST]]. */
MUST_USE struct error *probe_spec_parse_range(const char *text, struct probe_spec *spec,
					      u64 *last_line);
void probe_spec_deinit(struct probe_spec *spec);

/* The text with all but letters and digits turned to '_', short enough for the kernel. */
NEVER_NULL char *probe_name_from(const char *text, size_t length, const char *suffix);
/* Globs joined by '&' and '|', each of which '!' may negate. */
bool probe_filter_matches(const char *filter, const char *name);
