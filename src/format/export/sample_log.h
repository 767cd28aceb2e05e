/* A sink that keeps every sample, for the formats that are written once all names are known. */
#pragma once

#include "profile/sink.h"

struct sample_log {
	struct sink sink;
	VECTOR(struct sample) samples; /* without their payloads */
	bool counts_samples; /* weights become counts of samples */
	u32 event; /* the one that is written, by a format that holds only one */
};

void sample_log_init(struct sample_log *log, bool counts_samples);
void sample_log_deinit(struct sample_log *log);
bool sample_log_weighs_time(const struct sample_log *log, const struct profile *profile, u32 event);

/* One thread's samples, in order of time. */
struct track {
	const struct thread *thread; /* under the last name that it was sampled with */
	const char *name;
	const char *process_name;
	const struct sample *samples;
	size_t count;
};

struct tracks {
	VECTOR(struct track) list;
	struct sample *samples;
	u64 start; /* the time of the first sample */
	u64 interval; /* the median time between a thread's samples; never 0 */
};

/* Of the log's chosen event. */
void tracks_init(struct tracks *tracks, const struct sample_log *log,
		 const struct profile *profile);
void tracks_deinit(struct tracks *tracks);

/* Replaces `path` with the stack's locations, inlined ones too, from the root to the leaf. */
void stack_path(const struct profile *profile, u32 stack, u32_vector *path);
/* Equal for a function and its inlined copies. */
u64 function_key(const struct profile *profile, u32 function);
const char *function_image_name(const struct profile *profile, u32 function);
