/* Prints each sample as a JSON object on a line of its own, with a tracepoint's fields. */
#pragma once

#include "analysis/trace_formats.h"

struct script_json {
	struct sink sink;
	struct output *out;
	u64 max_stack; /* 0: no limit */
	struct trace_formats formats;
	struct output line;
};

void script_json_init(struct script_json *json, u64 max_stack, struct output *out);
void script_json_deinit(struct script_json *json);
