/* All that the walker needs to know about a processor's frames and instructions. */
#pragma once

#include "runtime/hotspot/blobs.h"
#include "unwind/walk.h"

struct path;
struct search;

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

struct machine {
	u8 method_register, bytecode_register; /* the interpreter's, by DWARF number */
	/* In words below an interpreted frame's fp. The bytecode pointer is two further down. */
	u8 pool_cache_slot;
	/* A stub's frame may be larger than its blob says while it calls the VM. */
	bool pushes_around_calls;
	/*
	 * Mends a caller that was read from an interpreted frame, whose sp is 0 if the frame does
	 * not hold it yet. False if there can be no such frame.
	 */
	bool (*check_interpreted)(const struct walk *walk, const struct interpreted_frame *frame,
				  struct caller *caller);
	/* In an interpreter entry, the last place with no frame to be read; 0 if it makes none. */
	size_t (*find_frame_start)(struct bytes code);
	/* How a stub begins if it keeps a frame pointer. */
	bool (*sets_frame_pointer)(struct bytes code);
	/* Whether the code ends in a call; `distance` is from that end to its target, or 0. */
	bool (*ends_in_call)(struct bytes code, s64 *distance);

	/* For follow.c: the registers as instructions number them, and one step of a path. */
	u8 register_count, sp;
	const u8 *dwarf_numbers; /* NULL if they are the same */
	bool (*run)(struct search *search, struct path *path);
};

extern const struct machine machine_x86_64, machine_arm64;
bool x86_run(struct search *search, struct path *path);
bool arm64_run(struct search *search, struct path *path);

/* NULL for a processor whose Java frames sear cannot walk. */
const struct machine *machine_of(const struct arch *arch);

/* By DWARF number; 0 if it is not known. */
static inline u64 register_value(const struct walk *walk, u8 number)
{
	return walk->registers.known >> number & 1 ? walk->registers.values[number] : 0;
}

bool machine_leave_frame(struct walk *walk, u32 frame_size, struct caller *caller);
bool machine_leave_by_frame_pointer(struct walk *walk, struct caller *caller);
bool machine_read_interpreted(const struct jvm *jvm, struct walk *walk,
			      struct interpreted_frame *frame, struct caller *caller);
/* For a pc in generated code, or in a file. */
bool machine_follows_call(struct jvm *jvm, const struct walk *walk, u64 pc);

/* A stretch of code to follow from the walk's pc, and what counts as its end. */
struct route {
	const struct machine *machine;
	u32 version; /* the JDK's */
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

/* For frames that are half built, half taken down, or have more pushed on them. */
enum exit_kind machine_follow(struct walk *walk, const struct route *route, struct caller *caller);
