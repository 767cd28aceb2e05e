/* The frames of a flame graph that are wide enough to draw at one zoom. */
#pragma once

#include "analysis/browse/tree.h"

struct frame_options {
	bool is_reversed;
	const text_vector *zoom; /* keys from the root on, followed as far as they lead */
	double min_share; /* of the zoomed frame */
	u32 most_rows; /* beyond the zoomed frame */
};

struct shown_frame {
	u32 function, depth;
	struct compared total;
	struct amount self; /* what goes on to no further frame */
};

struct shown_frames {
	VECTOR(struct shown_frame) frames; /* in preorder; the path to the zoomed one comes first */
	u32 zoomed;
	bool is_cut; /* by `most_rows` */
};

void shown_frames_init(struct shown_frames *shown, const struct tree_sums *sums,
		       const struct frame_options *options);
void shown_frames_deinit(struct shown_frames *shown);
