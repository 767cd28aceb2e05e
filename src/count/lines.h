/* A ledger as the lines that stat prints: ordered, in each event's unit, with a comment each. */
#pragma once

#include "count/derived.h"
#include "count/ledger.h"

struct comment {
	const char *label; /* NULL for none */
	double value;
	int decimals;
	const char *suffix;
};

struct count_line {
	const struct ledger_row *row;
	const struct ledger_place *place;
	const struct event *event;
	const char *cgroup; /* "" for none */
	const char *absence; /* "<not supported>", "<not counted>" or NULL */
	const char *unit;
	double value;
	bool is_whole_number;
	double deviation; /* percent */
	u64 running; /* nanoseconds */
	double running_share; /* percent */
	struct comment comment;
	struct comment second_comment; /* on a line of its own */
};

typedef VECTOR(struct count_line) count_lines;

/* `interval` is the length of the interval that has just ended, or 0 for the finished runs. */
void count_lines_build(const struct ledger *ledger, u64 interval, const metric_list *chosen,
		       count_lines *lines);
