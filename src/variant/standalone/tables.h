/*
 * What a static sear carries in place of the system's files. tools/make_standalone_tables.py
 * defines them.
 */
#pragma once

#include "base/memory.h"

/* A run ends where the next begins. The first begins at 0. */
struct width_run {
	u32 first;
	s32 width; /* as wcwidth() gives it */
};

struct terminal_description {
	const char *name;
	const char *compiled; /* term(5) */
	int size;
};

extern const struct width_run width_runs[];
extern const size_t width_run_count;
/* Ends with a zeroed row. */
extern const struct terminal_description terminal_descriptions[];
