/* The settings of `sear report`, and the reading that every way of showing it starts from. */
#pragma once

#include "analysis/annotation.h"
#include "analysis/listing.h"
#include "cmd/command.h"
#include "cmd/inspect.h"
#include "view/graph_text.h"

enum choice { CHOICE_BY_DEFAULT, CHOICE_YES, CHOICE_NO };

struct report_settings {
	struct reading_options reading;
	struct inspect_options inspect;
	struct column_options
		columns; /* `children` and `by_branch` follow from the choices below */
	struct graph_style graph;
	struct annotation_options annotation;
	enum choice children, groups, branches;
	double percent_limit;
	u64 max_stack, time_slice;
	const char *separator, *percentage, *colour;
	bool is_inverted, is_hierarchy, is_json, is_quiet, is_stdio, is_tui;
	bool browses; /* follows from the rest */
	bool shows_header, in_nanoseconds;
};

/* A recording, read and broken down as the settings say. */
struct report {
	const struct report_settings *settings;
	struct profile profile;
	struct code_store code;
	struct columns columns;
	struct breakdown breakdown;
	struct filter filter;
	struct filter_options sample_filters; /* the rest of the filters choose among entries */
	struct sink sink;
	bool has_columns;
};

MUST_USE struct error *report_check_settings(const struct report_settings *settings);
/* Deinit it after an error too. */
MUST_USE struct error *report_read(struct report *report, const struct report_settings *settings);
void report_deinit(struct report *report);
/* `graphs`: be ready for table_graph(), if the event has stacks. */
void report_table(struct report *report, u32 event, bool graphs, struct table *table);
/* In the terminal, until the user leaves. Some sample must have passed the filters. */
MUST_USE struct error *report_browse(struct report *report);
/* The settings' style, with its direction chosen. */
struct graph_style report_graph_style(const struct report *report);
