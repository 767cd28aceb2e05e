/*
 * Every sample of a recording, or of two that are compared, kept by time so that any range can be
 * summed. It owns its tables, so it outlives the profile and can be read while that grows, and
 * they hold only what its samples use.
 *
 *   series -> sample -> stack -> line -> function
 *                |        `-> parent stack
 *                `-> thread -> a function that stands for each of its groups
 *
 * Row 0 of functions, lines and stacks is the root. Inlined calls are stacks of their own.
 */
#pragma once

#include "analysis/browse/states.h"
#include "analysis/flame.h"
#include "profile/verdict.h"

#define US_PER_SECOND UINT64_C(1000000)
#define MAX_RECORDINGS 2

enum grouping { GROUP_NAME, GROUP_THREAD, GROUP_PROCESS, GROUP_CONTAINER, GROUP_NONE, GROUP_COUNT };

/* Functions of one name are one, but the kernel's are kept apart. */
struct stored_function {
	u32 name, library; /* strings; no library if it is in several */
	enum flame_kind kind;
};

struct stored_line {
	u32 function, file, number;
};

struct stored_stack {
	u32 parent, line;
};

struct stored_thread {
	s32 pid, tid;
	u32 groups[GROUP_COUNT]; /* functions; 0 for GROUP_NONE */
};

struct stored_sample {
	u64 time; /* microseconds from the recording's first sample */
	u64 weight;
	u32 stack;
	u32 thread : 31, is_sum : 1;
};

typedef VECTOR(struct stored_sample) stored_samples;

/* One event of one recording. */
struct series {
	u32 recording;
	u32 event; /* string */
	bool counts_time;
	stored_samples samples;
};

struct stored_recording {
	u32 name; /* string */
	u64 duration; /* microseconds; 0 if the samples have no times */
	bool is_text; /* which need not tell of cut stacks or lost samples */
	struct verdict verdict;
	fact_list facts;
};

static inline u64 hash_line(struct stored_line line)
{
	return hash_pair(pair_key(line.function, line.file), line.number);
}

static inline bool equal_line(struct stored_line a, struct stored_line b)
{
	return a.function == b.function && a.file == b.file && a.number == b.number;
}

DEFINE_HASH_MAP(line_map, struct stored_line, u32, hash_line, equal_line);

struct store {
	struct string_pool strings;
	VECTOR(struct stored_function) functions;
	VECTOR(struct stored_line) lines;
	VECTOR(struct stored_stack) stacks;
	VECTOR(struct stored_thread) threads;
	VECTOR(struct series) series;
	struct stored_recording recordings[MAX_RECORDINGS]; /* the second is the earlier one */
	u32 recording_count;
	state_changes changes; /* of the first recording, in order of time */
	u64 version; /* grows whenever samples come */

	struct string_pool keys; /* by function, after a letter that keeps groups apart */
	struct line_map line_ids;
	struct id_map stack_ids;
};

/* Samples of one series. */
struct selection {
	const struct series *series; /* NULL selects nothing */
	u64 from, to; /* `to` is left out */
	const bool *threads; /* by thread; NULL for all */
};

void store_init(struct store *store);
void store_deinit(struct store *store);
/* These find or add. Whatever is not printable in a name becomes '?'. */
u32 store_add_text(struct store *store, const char *text);
u32 store_add_function(struct store *store, const char *name, const char *library,
		       enum flame_kind kind);
u32 store_add_line(struct store *store, struct stored_line line);
u32 store_add_stack(struct store *store, u32 parent, u32 line);

/* How a URL names a function: as folded stacks do, with "_[k]" after one of the kernel. */
const char *store_key(const struct store *store, u32 function);
/* 0 if there is none. */
u32 store_find_function(const struct store *store, const char *key);
/* The index of the first sample at or after this time. */
size_t series_seek(const struct series *series, u64 time);

static inline const char *store_text(const struct store *store, u32 string)
{
	return string_pool_text(&store->strings, string);
}

static inline struct amount stored_amount(const struct stored_sample *sample)
{
	return (struct amount){ sample->is_sum ? sample->weight : 1, sample->weight };
}

/* Declares `at` as the index of each selected sample in turn. */
#define selection_each(at, selection)                                         \
	for (size_t at = series_seek((selection)->series, (selection)->from), \
		    end_ = series_seek((selection)->series, (selection)->to); \
	     at < end_; at++)                                                 \
		if (!(selection)->threads ||                                  \
		    (selection)->threads[(selection)->series->samples.items[at].thread])
