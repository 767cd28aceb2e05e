/* A plain table of figures that is sorted, cut and written as aligned text or as JSON. */
#pragma once

#include "base/output.h"
#include "profile/profile.h"

enum sheet_shape {
	SHEET_TEXT,
	SHEET_COUNT,
	SHEET_DURATION, /* nanoseconds; text gives each its own unit */
	SHEET_MILLISECONDS, /* nanoseconds too */
	SHEET_PERCENT,
	SHEET_ADDRESS,
};

/* A table ends with a zeroed row. */
struct sheet_column {
	const char *key; /* in options and in JSON, where a duration's ends in "_ns" */
	const char *title;
	enum sheet_shape shape;
	const char *other_key; /* perf's word for it, or NULL */
};

union sheet_cell {
	const char *text;
	u64 number;
	double percent;
};

/* Only `columns` has to be set. */
struct sheet {
	const struct sheet_column *columns;
	u32_vector shown; /* all of them if it is empty */
	u32_vector order; /* texts and addresses ascend, figures descend; ties keep their order */
	u64 most_rows; /* 0 for no limit */
	const char *separator; /* between the cells of text, in place of aligning them */
	/* With a profile, each row has a stack, which is written under it. */
	const struct profile *profile;
	u32_vector stacks;
	u64 most_frames; /* 0 for no limit */

	VECTOR(union sheet_cell) cells;
	struct arena texts;
};

void sheet_deinit(struct sheet *sheet);
/* Appends the columns of a list with commas, which is the value of `option`. */
MUST_USE struct error *sheet_find_columns(const struct sheet *sheet, const char *option,
					  const char *keys, u32_vector *found);

/* Each adds the next cell, row by row. Texts are copied. */
void sheet_add_text(struct sheet *sheet, const char *text);
void sheet_add_number(struct sheet *sheet, u64 number);
void sheet_add_share(struct sheet *sheet, u64 part, u64 whole);
void sheet_add_percent(struct sheet *sheet, double percent);

void sheet_write(const struct sheet *sheet, struct output *out);
/* An array of objects. */
void sheet_write_json(const struct sheet *sheet, struct output *out);

/* A line for each function, innermost first. `most` is 0 for all of them. */
void stack_write_lines(struct output *out, const struct profile *profile, u32 stack, u64 most,
		       int indent);
/* The same as an array of names. */
void stack_write_json(struct output *out, const struct profile *profile, u32 stack, u64 most);
