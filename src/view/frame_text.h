/* Frames and branches as `perf script` writes them. `fields` holds enum script_field bits. */
#pragma once

#include "base/output.h"
#include "profile/sink.h"

struct frame_style {
	u32 fields;
	bool full_source_path;
	/* perf's DWARF unwinder gives a caller's address as one less than the return address. */
	bool steps_back;
};

/* A line for each function of the frame, inlined ones first. */
void frame_text_in_stack(struct output *out, const struct profile *profile,
			 const struct frame *frame, struct frame_style style);
/* What follows the address of a sample that is shown without its stack. */
void frame_text_alone(struct output *out, const struct profile *profile, const struct frame *frame,
		      struct frame_style style);
void branches_text(struct output *out, const struct profile *profile, const struct payload *payload,
		   u32 fields);
