/* From a sample to its frames. Each worker has an unwinder of its own. */
#pragma once

#include "event/record.h"
#include "unwind/rule.h"

struct unwinder {
	const struct arch *arch; /* the kernel's. NULL: stack copies cannot be walked */
	bool is_live;
	bool ignores_stacks, merges_stray_callers; /* as the sink says */
	struct rule_cache rules,
		compat_rules; /* the second for 32-bit programs on a 64-bit kernel */
	struct id_map
		chain_ends; /* what the last frames of the kernel's own chains have proved to be */
};

struct unwind_input {
	const struct sample_record *sample;
	const struct perf_event_attr *attr;
	const struct address_space *space, *kernel;
	u64 time;
	s32 pid, tid;
	u8 mode;
	struct bytes raw; /* the whole record */
};

void unwinder_deinit(struct unwinder *unwinder);
/*
 * Appends at least one frame, leaf first. A stack that is not whole ends in a CODE_TRUNCATED frame.
 * Returns the thread's name if a runtime knows it better than the kernel, else NULL.
 */
const char *unwind_sample(struct unwinder *unwinder, const struct unwind_input *input,
			  raw_frames *frames);
/* The frame of one address, as for a branch record. */
struct raw_frame unwind_locate(const struct unwinder *unwinder, const struct unwind_input *input,
			       u64 address);

/* Walks the copy from the registers in `walk`, and ends a cut stack with its marker. */
void unwind_copy(struct walk *walk, bool copy_is_full);
/* Asks the process's steppers about the pc. */
enum step unwind_ask_steppers(struct walk *walk);
/* Lets the process's steppers see the end of a walk. */
enum step unwind_finish_steppers(struct walk *walk, enum step outcome);

static inline bool mapping_is_native(const struct mapping *mapping)
{
	return mapping && mapping->image->kind != IMAGE_ANONYMOUS;
}

static inline void walk_mark_truncated(struct walk *walk, enum truncation reason, u32 image)
{
	vector_push(walk->frames, (struct raw_frame){ reason, image, CODE_TRUNCATED, false });
}
