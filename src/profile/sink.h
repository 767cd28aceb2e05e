/* Where samples go. Every reader and the live pipeline deliver to a sink, in order of time. */
#pragma once

#include "base/error.h"
#include "event/record.h"
#include "profile/profile.h"

struct branch {
	u64 from, to; /* addresses */
	u64 flags; /* the third word of struct perf_branch_entry */
	u32 from_frame, to_frame;
};

/* A field means something if its PERF_SAMPLE_ bit is in the event's attr.sample_type. */
struct payload {
	u64 address;
	u64 physical_address;
	u64 latency; /* union perf_sample_weight */
	u64 data_source; /* union perf_mem_data_src */
	struct bytes raw; /* a tracepoint's fields, laid out by the event's format */
	const struct branch *branches;
	u32 branch_count;
};

struct sample {
	u64 time; /* nanoseconds; 0 when unknown */
	u64 weight; /* the period */
	u32 thread;
	u32 stack; /* its frame is the sampled one; 0 only for text that gave no address */
	s32 cpu; /* -1 when unknown */
	u16 event;
	bool is_sum; /* a line of folded text: it stands for `weight` samples */
	const struct payload *payload; /* mostly NULL; lasts for the call */
};

static inline u64 sample_count(const struct sample *sample)
{
	return sample->is_sum ? sample->weight : 1;
}

/* What happened between samples. Fields that do not apply are 0. */
struct task_event {
	enum record_kind kind; /* MAPPING, COMM, FORK, EXIT, SWITCH, LOST or THROTTLE */
	u64 time;
	u32 thread; /* for COMM and FORK the new row; 0 for the kernel's mappings */
	s32 cpu;
	u32 other_thread; /* FORK and EXIT: the parent; SWITCH: the other side, if known */
	u32 image; /* MAPPING */
	u64 start, size, offset; /* MAPPING */
	u64 count; /* LOST; the nanoseconds of RUN_DELAY and MOMENT */
	u16 event; /* LOST and THROTTLE */
	bool is_exec; /* COMM */
	bool is_synthetic; /* FORK: the task already ran, and inherits no mappings */
	bool is_out, is_preempted; /* SWITCH */
	bool is_data; /* MAPPING: not executable */
};

struct profile_copier;

/*
 * All calls come on the thread that started the reading. The events are in the profile before the
 * first one. An error ends the reading.
 */
struct sink {
	struct error *(*samples)(struct sink *sink, struct profile *profile,
				 const struct sample *samples, size_t count);
	/* May be NULL. */
	struct error *(*task_event)(struct sink *sink, struct profile *profile,
				    const struct task_event *event);
	/* May be NULL. From live input, at least every 100 ms, with every frame named. */
	struct error *(*tick)(struct sink *sink, struct profile *profile);
	/*
	 * Frames are named before the samples that use them arrive. Without this, which is much
	 * faster, they are named at each tick and when the reading ends.
	 */
	bool needs_names;
	/* Only the sampled frame matters: stacks are not unwound. */
	bool ignores_stacks;
	/* Callers in no mapping, which broken frame pointers give by the thousand, are one frame.
	 */
	bool merges_stray_callers;
	/* Only functions and lines matter: a sampled address may give way to one named alike. */
	bool ignores_addresses;
	/* Set by the sink to end the reading early, without an error. */
	bool is_done;
	/*
	 * For a sink that runs for hours. Soon after a tick sets `wants_renewal`, the profile
	 * starts afresh, and `renewed` copies what it still needs out of the old tables (copier.h).
	 * A thread that it copies keeps its identity.
	 */
	bool wants_renewal;
	struct error *(*renewed)(struct sink *sink, struct profile_copier *copier);
};

/* For a sink that holds samples back: takes them out of the totals until it delivers them. */
void profile_withdraw(struct profile *profile, const struct sample *samples, size_t count);
/* These keep the profile's totals, then call the sink. */
MUST_USE struct error *profile_deliver(struct profile *profile, struct sink *sink,
				       const struct sample *samples, size_t count);
MUST_USE struct error *profile_deliver_task(struct profile *profile, struct sink *sink,
					    const struct task_event *event);
