/* The columns of a table and the order of its rows, from --sort and --fields. */
#pragma once

#include "analysis/sort_keys.h"

enum measure {
	MEASURE_NONE, /* the column is a key */
	MEASURE_CHILDREN,
	MEASURE_SELF,
	MEASURE_SYSTEM,
	MEASURE_USER,
	MEASURE_SAMPLES,
	MEASURE_PERIOD,
	MEASURE_COUNT,
};

struct column {
	enum measure measure;
	u32 key;
};

struct column_list {
	struct column items[MAX_SORT_KEYS + MEASURE_COUNT];
	size_t count;
};

struct columns {
	struct sort_keys keys;
	struct column_list shown;
	struct column_list order; /* measures descend and keys ascend */
};

struct column_options {
	const char *sort; /* NULL for the default; a leading '+' adds to it */
	const char *fields; /* likewise */
	bool children, samples, period,
		cpu_modes; /* further measures, unless `fields` replaces them */
	bool by_branch; /* chooses the default keys */
	bool full_source_path;
};

/* The profile must have its events: tracepoints have other defaults, and keys of their own. */
MUST_USE struct error *columns_init(struct columns *columns, const struct column_options *options,
				    struct profile *profile);
bool columns_have(const struct column_list *list, enum measure measure);
/* Stops showing the key of this name. */
bool columns_hide_key(struct columns *columns, const char *name);
