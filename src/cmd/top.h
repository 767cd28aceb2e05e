/* The settings of `sear top`, and what its files share. */
#pragma once

#include "analysis/guest_filter.h"
#include "analysis/window.h"
#include "cmd/browsing.h"
#include "cmd/recording.h"
#include "cmd/report.h"

struct top_settings {
	struct recording_options recording;
	const struct guest_options *guests; /* for `kvm top`; else NULL */
	struct filter_options filter;
	struct column_options columns; /* `children` follows from the choice below */
	struct annotation_options annotation;
	enum choice children;
	u64 delay, iterations, most_rows, fewest_samples;
	double percent_limit;
	const char *annotated;
	bool hides_kernel, hides_user, forgets_history;
	bool is_stdio, is_tui, is_json;
};

/* Samples until the target ends or the user leaves. */
MUST_USE struct error *top_run(struct top_settings *settings, struct invocation *call);
/* Writes the scene's samples, after its narrowing, as a .sear file. */
MUST_USE struct error *top_save(const struct scene *scene, const char *path);
