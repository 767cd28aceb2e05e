/*
 * The tables that samples refer to by 32-bit id. They only grow, so an id stays good, but a pointer
 * into them lasts only until the next delivery. Samples themselves are not kept: they go to a sink.
 *
 *   sample -> stack -> frame -> locations -> function -> image
 *               `-> parent stack (its callers)
 *
 * Row 0 of every table but `events` stands for "none". A stack's parent has a lower id than the
 * stack. Functions are unique; frames and stacks may repeat after a merge, so views aggregate by
 * function.
 */
#pragma once

#include "base/string_pool.h"
#include "event/event.h"
#include "event/facts.h"
#include "object/code_kind.h"
#include "object/image.h"

struct profile_image {
	u32 path; /* string */
	u32 name; /* string: what reports show, "libc.so.6" or "[kernel.kallsyms]" */
	u8 kind; /* enum image_kind */
	u8 trouble; /* enum image_trouble */
	struct build_id build_id;
};

struct function {
	u32 name; /* string; without a symbol "[libfoo.so+0x1a40]", "[libfoo.so]" or "[unknown]" */
	u32 image;
	u8 kind; /* enum code_kind */
	bool is_inlined;
	bool is_named;
};

struct location {
	u32 function;
	u32 file; /* string */
	u32 line;
};

#define NO_SYMBOL_OFFSET UINT32_MAX
/* Only in unnamed frames: the text of an old perf had a blank for the symbol, not "[unknown]". */
#define BLANK_SYMBOL_OFFSET (UINT32_MAX - 1)

struct frame {
	u64 offset; /* in a file; an address for the kernel and for generated code */
	u32 image;
	u32 first_location; /* innermost first */
	u32 symbol_offset; /* from the start of the real function, or NO_SYMBOL_OFFSET */
	u16 location_count; /* at least 1 once it is named */
	u8 kind; /* enum code_kind */
	bool is_return_address; /* it was looked up at offset - 1 */
};

struct stack {
	u32 parent;
	u32 frame;
};

/* A thread under one name: a rename or an exec adds a row with the same `identity`. */
struct thread {
	s32 pid, tid;
	u32 name; /* string; ":TID" when unknown */
	u32 identity; /* the first row of this thread; pids are reused, this is not */
	u32 process; /* the identity of the process's first thread */
	u32 container;
};

struct container {
	u32 id, name; /* strings */
};

/* One that a sample's data address lay in. */
struct variable {
	u64 start; /* less the address at which the mapping of its image's code has offset 0 */
	u32 size;
	u32 image, name;
};

/* Beside each event. */
struct event_totals {
	u64 samples, weight, lost;
	bool has_stacks; /* else every stack is the sampled frame alone */
};

/* What the verdict needs of the samples whose tables were renewed. Counts are of samples. */
struct earlier_samples {
	u64 cut_stacks, frames, named_frames;
	/* The largest gaps. */
	u64 cut_alike, unnamed_alike;
	u32 cut_image, unnamed_image;
	u8 cut_reason; /* enum truncation */
};

enum profile_origin { ORIGIN_LIVE, ORIGIN_SEAR, ORIGIN_PERF_DATA, ORIGIN_SCRIPT, ORIGIN_FOLDED };

struct profile {
	struct string_pool strings;
	event_list events;
	VECTOR(struct profile_image) images;
	VECTOR(struct function) functions;
	VECTOR(struct location) locations;
	VECTOR(struct frame) frames;
	VECTOR(struct stack) stacks;
	VECTOR(struct thread) threads;
	VECTOR(struct container) containers;
	VECTOR(struct variable) variables;
	fact_list facts;
	enum profile_origin origin; /* of the input being read */
	struct code_store *code; /* NULL, or its owner's: see code_store.h */

	/* Kept by profile_deliver(). */
	VECTOR(struct event_totals) totals;
	u64_vector stack_samples; /* by stack; may be shorter than `stacks` */
	u64 first_time, last_time; /* of samples; both 0 if they have no times */
	u64 lost, throttles;
	struct earlier_samples earlier;

	/* Not 0 in the files of one recording. The first threads go on from the file before. */
	u64 series;
	u32 continued_threads;
	u32 last_file_threads; /* when such files are read: the rows before the last one's */

	struct id_map function_ids;
	struct id_map image_ids;
};

void profile_init(struct profile *profile);
void profile_deinit(struct profile *profile);
/* Moves the tables to `old`, and starts them afresh. The events, facts and totals stay. */
void profile_renew(struct profile *profile, struct profile *old);

/* Finds the event of this name, or adds a copy. `own`: add it even if the name is there. */
u32 profile_add_event(struct profile *profile, const struct event *event, bool has_stacks,
		      bool own);
/* These find or add. */
u32 profile_add_image(struct profile *profile, enum image_kind kind, const char *path,
		      const struct build_id *build_id);
u32 profile_add_function(struct profile *profile, struct function function);
u32 profile_add_container(struct profile *profile, const char *id, const char *name);
/* These always add. `identity` and `process` of 0 become the new row's own id. */
u32 profile_add_thread(struct profile *profile, struct thread thread);
u32 profile_add_frame(struct profile *profile, struct frame frame, const struct location *locations,
		      size_t count);

static inline u32 profile_add_stack(struct profile *profile, u32 parent, u32 frame)
{
	vector_push(&profile->stacks, (struct stack){ parent, frame });
	return profile->stacks.count - 1;
}

/* Finds the stack in `known`, which the caller keeps for one input, or adds it. */
static inline u32 profile_intern_stack(struct profile *profile, struct id_map *known, u32 parent,
				       u32 frame)
{
	/* Most stacks were added right after their parent, and are found there without a table. */
	u32 next = parent + 1;
	if (next == profile->stacks.count)
		return profile_add_stack(profile, parent, frame);
	if (profile->stacks.items[next].parent == parent &&
	    profile->stacks.items[next].frame == frame)
		return next;
	u32 *id = id_map_insert(known, pair_key(parent, frame), NULL);
	if (!*id)
		*id = profile_add_stack(profile, parent, frame);
	return *id;
}

static inline u64 thread_key(const struct thread *thread)
{
	return pair_key((u32)thread->pid, (u32)thread->tid);
}

static inline const char *profile_text(const struct profile *profile, u32 string)
{
	return string_pool_text(&profile->strings, string);
}

static inline const char *function_name(const struct profile *profile, u32 function)
{
	return profile_text(profile, profile->functions.items[function].name);
}

static inline const struct frame *stack_frame(const struct profile *profile, u32 stack)
{
	return &profile->frames.items[profile->stacks.items[stack].frame];
}

static inline const struct location *frame_locations(const struct profile *profile,
						     const struct frame *frame)
{
	return &profile->locations.items[frame->first_location];
}

/* The function that was really called: the outermost, which is not inlined. */
static inline u32 frame_function(const struct profile *profile, const struct frame *frame)
{
	return frame_locations(profile, frame)[frame->location_count - 1].function;
}
