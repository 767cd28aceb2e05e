/* The figures that follow from two counts: perf's comment column, and the metrics of -M. */
#pragma once

#include "base/error.h"
#include "event/event.h"

/* numerator / denominator * factor */
struct metric {
	const char *name; /* for -M */
	const char *numerator, *denominator; /* generic events */
	double factor;
	int decimals;
	const char *suffix; /* right after the number, in the text layout */
	const char *comment; /* beside the numerator when -M has not asked for it; or NULL */
	const char *description;
};

/* Ends with a zeroed row. */
extern const struct metric metrics[];
typedef VECTOR(const struct metric *) metric_list;

/* By its name, in any case. "all" gives each one. */
MUST_USE struct error *metrics_choose(const char *name, metric_list *chosen);
/* Whether the event is this generic one, on any type of core. */
bool event_is_generic(const struct event *event, const char *name);
/* Whether two events watch the same thing: the same privilege levels, on the same type of core. */
bool events_are_comparable(const struct event *a, const struct event *b);
