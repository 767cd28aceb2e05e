/* Finding a process's /tmp/perf-PID.map, and no other's. */
#pragma once

#include "base/types.h"

struct map_file {
	char *path; /* as the process names it */
	int root; /* its root folder, or -1 for sear's own */
	u32 owner;
	u64 start_time; /* of the process, by the calendar; an older file is a predecessor's */
	u64 device, inode; /* of the file last opened */
	const char *refusal; /* why the file that is there is not used, or NULL */
};

/* `time` is one at which the process ran, in case it has gone since. */
void map_file_init_live(struct map_file *file, int pid, int tid, u64 time);
/* For a recording that is read later: in `symfs` if it is there. */
void map_file_init_recorded(struct map_file *file, int pid, const char *symfs);
void map_file_deinit(struct map_file *file);
/* A descriptor if there is a fit file other than the one last opened; else -1. */
int map_file_open(struct map_file *file);
/* Removes the file last opened, if it is still there. */
void map_file_remove(const struct map_file *file);
