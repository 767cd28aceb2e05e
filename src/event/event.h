/* What is counted or sampled. */
#pragma once

#include <linux/perf_event.h>

#include "base/vector.h"

/* The most that attr.sample_stack_user can be: a record has a 16-bit size. */
#define LARGEST_STACK_COPY 65528U

/* Figures that sear measures itself; nothing is opened for them. */
enum tool_event { TOOL_NONE, TOOL_DURATION_TIME, TOOL_USER_TIME, TOOL_SYSTEM_TIME };

/* Strings are owned, and NULL when absent. */
struct event {
	char *name; /* as it is printed, with its modifiers; never NULL */
	struct perf_event_attr attr;
	bool is_group_member; /* of the nearest earlier event that is not one */
	char *group_name; /* on a leader */
	char *format; /* a tracepoint's format file */
	u64_vector ids; /* that its records carry */

	/* These matter only until the event is open. */
	char *filter;
	char *pmu;
	char *probe_target; /* a probe PMU's path or function: attr.config1 points here on opening
			     */
	int_vector cpus; /* where its PMU counts; empty for everywhere */
	bool is_machine_wide; /* its PMU knows no threads: power, memory controllers */
	char *unit;
	double scale; /* 0 counts as 1 */
	enum tool_event tool;
	bool has_privilege_modifier; /* the user chose among :u, :k and :h */
	bool wants_most_precise; /* :P */
	bool has_own_period; /* from a term, which overrides -F and -c */
	char *call_graph; /* from a term, which overrides --call-graph */
};

typedef VECTOR(struct event) event_list;

/* The pointer lasts until the next event is added. */
struct event *event_list_add(event_list *events, const char *name);
struct event *event_list_add_copy(event_list *events, const struct event *original);
void event_deinit(struct event *event);
void event_list_deinit(event_list *events);

/* perf's name too. */
#define OFF_CPU_EVENT_NAME "offcpu-time"

/* Whether its weights are nanoseconds. */
bool event_counts_time(const struct event *event);
