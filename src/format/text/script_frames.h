/* Turns the frame lines of `perf script` text into a profile's frames and stacks. */
#pragma once

#include "format/text/script_line.h"
#include "profile/profile.h"

/* Set `profile` and the flags; zero the rest. */
struct script_frames {
	struct profile *profile;
	bool needs_modules; /* a line without one is something else */
	bool no_inline;

	struct span_map by_line;
	struct arena lines;
	struct id_map inlined; /* by the frames of the caller and of an "(inlined)" line */
	struct id_map stacks;
};

void script_frames_deinit(struct script_frames *frames);
/* 0 if the line is not a frame. */
u32 script_frames_add(struct script_frames *frames, struct slice line);
/* The stack of these frames, which are given leaf first. */
u32 script_frames_stack(struct script_frames *frames, const u32 *ids, size_t count);

/* 0 unless this same line was added before. */
static inline u32 script_frames_find(const struct script_frames *frames, struct slice line)
{
	const u32 *id = span_map_find(&frames->by_line, slice_bytes(line));
	return id ? *id : 0;
}
