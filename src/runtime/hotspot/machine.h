/* All that the walker needs to know about a processor's frames and instructions. */
#pragma once

#include "runtime/hotspot/blobs.h"
#include "unwind/walk.h"

struct caller {
	u64 pc, sp, fp;
};

struct interpreted_frame {
	u64 method;
	/* While the frame is being built it has neither of the next two. */
	bool is_whole;
	u64 pool_cache;
	u64 saved_bytecode; /* as of the last call */
	u64 live_bytecode; /* from a register, which at times holds something else; or 0 */
};

/* A stretch of code to follow from the walk's pc, and what counts as its end. */
struct route {
	struct jvm_memory *memory;
	const struct blob *blob;
	u64 start, end;
	u64 frame_start; /* an interpreter entry's, if the pc has not passed it */
};

enum exit_kind {
	EXIT_NOT_FOUND,
	EXIT_BY_JUMP, /* to other code, which probably expects to have been called */
	EXIT_BY_RETURN,
	EXIT_OF_WHOLE_FRAME, /* machine_leave_frame() gives the same, at this pc always */
};

bool machine_is_known(const struct arch *arch);
bool machine_leave_frame(struct walk *walk, u32 frame_size, struct caller *caller);
bool machine_leave_by_frame_pointer(struct walk *walk, struct caller *caller);
/* For frames that are half built, half taken down, or have more pushed on them. */
enum exit_kind machine_follow(struct walk *walk, const struct route *route, struct caller *caller);

bool machine_read_interpreted(struct walk *walk, u32 version, struct interpreted_frame *frame,
			      struct caller *caller);
/* The method that the interpreter is entering, or 0. */
u64 machine_entered_method(const struct walk *walk);
/* Where an interpreter entry sets the frame pointer, or 0. */
u64 machine_find_frame_start(struct jvm_memory *memory, u64 start, u32 size);
bool machine_sets_frame_pointer(struct jvm_memory *memory, u64 entry, u64 time);
/* For a pc in generated code, or in a file. */
bool machine_follows_call(struct jvm_memory *memory, const struct walk *walk, u64 pc);
