/* The stepper of one process that may announce its code in a perf map or a jitdump. */
#pragma once

#include <pthread.h>

#include "runtime/jit/code_log.h"
#include "runtime/jit/frames.h"
#include "runtime/jit/language.h"
#include "runtime/jit/map_file.h"
#include "runtime/runtimes.h"

/* What steppers leave behind for the verdict. It outlives them. */
struct jit_findings {
	pthread_mutex_t lock;
	u64 unhelped_samples[LANGUAGE_COUNT]; /* of processes that announced no code */
	u64 uncertain_frames;
	fact_list troubles;
};

struct jit_process {
	struct stepper stepper;
	const struct runtime_context *context;
	struct jit_findings *findings;
	int pid;
	/* Its code is a child's too: what it had at the fork, or all if they share the memory. */
	struct jit_process *parent;
	u64 fork_time;

	_Atomic(enum language) language; /* set with the lock held */

	pthread_mutex_t lock; /* for what follows */
	struct image *program; /* the file that told the language */
	struct map_file map_file;
	struct code_log map, dump;
	char *dump_path;
	u64 probe_time;
	u64 walked_until; /* the latest sample's time */
	struct image *image;
	struct host_function host;
	u64 unnamed_address; /* the latest */
	u64 samples, unnamed_frames, uncertain_frames;
};

/* For the process of this record, with one reference, the caller's. `parent` may be NULL. */
struct jit_process *jit_process_create(const struct runtime_context *context,
				       struct jit_findings *findings, const struct record *record,
				       struct jit_process *parent);
struct jit_process *jit_process_retain(struct jit_process *process);
void jit_process_release(struct jit_process *process);

void jit_process_set_language(struct jit_process *process, enum language language,
			      struct image *program);
/* The record is the mapping of a jitdump. */
void jit_process_use_dump(struct jit_process *process, const struct record *record);
/* Reads what is new in its files. False if it has none. */
bool jit_process_follow(struct jit_process *process);
/* Opens its map now if it has one, because the name is about to go, and perhaps removes that. */
void jit_process_secure_map(struct jit_process *process, bool removes);
