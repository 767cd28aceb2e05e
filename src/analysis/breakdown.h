/* The sink under tables: a tally that keeps samples apart wherever a sort key would. */
#pragma once

#include "analysis/sort_keys.h"
#include "analysis/trace_formats.h"

struct breakdown {
	struct sink sink;
	struct tally tally;
	/* Must be filled by the first sample. With a branch key, each branch counts as a sample. */
	const struct sort_keys *keys;
	u64 time_slice; /* of the key "time", in nanoseconds */

	struct string_pool details; /* each the bytes of a struct detail */
	struct trace_formats formats;
	struct output text;
};

void breakdown_init(struct breakdown *breakdown, const struct sort_keys *keys);
void breakdown_deinit(struct breakdown *breakdown);
struct detail breakdown_detail(const struct breakdown *breakdown, const struct context *context);
