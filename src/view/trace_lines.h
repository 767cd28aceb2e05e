/* What `trace` prints: a line for each call, fault and event, and the summary. */
#pragma once

#include "analysis/data_map.h"
#include "analysis/syscall_tracer.h"

/* Zeroed, it means the defaults. */
struct trace_style {
	u64 least_duration, most_lines, most_frames;
	bool only_failures, has_absolute_times, has_kernel_frames, has_errno_summary, is_json;
};

/* The context of the two hooks below. */
struct trace_lines {
	const struct trace_style *style;
	struct syscall_tracer *tracer;
	struct output *out;
	struct data_map data;
	u64 count;
};

void trace_lines_deinit(struct trace_lines *lines);
void trace_lines_call(void *context, const struct profile *profile, const struct traced_call *call);
void trace_lines_other(void *context, const struct profile *profile, const struct sample *sample);

/* In trace_summary.c. */
void trace_summary_write(struct output *out, const struct syscall_tracer *tracer,
			 const struct profile *profile, const struct trace_style *style);
