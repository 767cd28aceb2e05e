/*
 * Tells the live source what no record of the kernel's says: which container a process is in, and
 * that a process which already ran has joined a cgroup or a container that is being recorded.
 */
#pragma once

#include "os/container_list.h"
#include "os/snapshot.h"
#include "os/target.h"

/* Set the first four, and zero the rest. */
struct process_watch {
	const struct resolved_target *target;
	struct opened_files *files;
	struct snapshot *snapshot; /* gets the records that are made up */
	bool with_data;

	struct id_map known; /* by pid: 1 + its index in `containers`, or 0 for none */
	struct id_map stranger_execs; /* a set of pids */
	int_vector strangers; /* at the last scan */
	int_vector dead; /* at the last sweep */
	u64 next_scan, next_sweep;
	struct container_list containers;
	unsigned timeouts;
	bool has_begun;
};

void process_watch_deinit(struct process_watch *watch);
/* Announces a process that is already running. */
void process_watch_add(struct process_watch *watch, int pid);
/* For each side-band record, as soon as it is read. */
void process_watch_preview(struct process_watch *watch, const struct record *record);
/* For each record, in order: announces what must come before it, and hides other processes. */
void process_watch_review(struct process_watch *watch, struct record *record);
/* Appends the processes that have joined a group whose threads are watched one by one. */
void process_watch_find_newcomers(struct process_watch *watch, u64 now, int_vector *pids);
