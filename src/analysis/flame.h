/* What a flame graph shows: the merged stacks of one event, siblings in the order of their names.
 */
#pragma once

#include "analysis/call_graph.h"
#include "analysis/change.h"

/* Where frames of several kinds share a name, the first of these that applies counts. */
enum flame_kind {
	FLAME_THREAD,
	FLAME_TRUNCATED,
	FLAME_KERNEL,
	FLAME_JIT,
	FLAME_INTERPRETED,
	FLAME_NATIVE,
	FLAME_INLINED_JIT,
	FLAME_INLINED,
	FLAME_UNNAMED,
	FLAME_BLOCKED,
	FLAME_RUNNABLE,
	FLAME_KIND_COUNT,
};

struct flame_source {
	const struct profile *profile;
	const struct tally *tally;
	u32 event;
};

struct flame_options {
	bool is_reversed; /* merge from the sampled frames towards their callers */
	bool hides_inlined;
	double min_share; /* of the whole, 0 to 1; narrower frames are dropped */
};

struct flame_label {
	enum flame_kind kind;
	u64 weight; /* of all stacks that have it, dropped frames included */
};

struct flame_change {
	u64 weight_before;
	struct change change;
};

struct flame {
	struct graph graph; /* see flame_name() and `labels` for a node's label */
	VECTOR(struct flame_label) labels;
	bool has_dropped_frames;
	struct string_pool names;

	/* Only in a comparison. */
	struct flame_change *changes; /* by node */
	u64 weight_gone; /* in the earlier recording, of stacks that are gone beyond chance */
};

/* `before` is NULL, or a recording to compare with. */
void flame_init(struct flame *flame, const struct flame_source *source,
		const struct flame_source *before, const struct flame_options *options);
void flame_deinit(struct flame *flame);
const char *flame_name(const struct flame *flame, u32 label);
enum flame_kind flame_kind_of(const struct profile *profile, u32 id);
