/* What /proc and /sys say about processes and CPUs. */
#pragma once

#include "base/vector.h"

/* These append. */
void proc_list_processes(int_vector *pids);
void proc_list_threads(int pid, int_vector *tids);
void proc_online_cpus(int_vector *cpus);

/* The first number on the line "NAME:" of /proc/TID/status, or -1. */
s64 proc_status_number(int tid, const char *name);
/* The number of its "mnt", "pid" or other namespace; 0 if it is gone or closed to sear. */
u64 proc_namespace(int pid, const char *kind);
/* Its pid as it sees it itself, in its own pid namespace; -1 if it is gone. */
int proc_inner_pid(int pid);
/* False for a thread that is gone or a zombie. */
bool proc_thread_is_alive(int tid);
/* True while any of its threads is alive, even if the first has exited. */
bool proc_process_is_alive(int pid);
/* `time` is of CLOCK_BOOTTIME. The kernel tells it to a hundredth of a second. */
bool proc_began_after(int tid, u64 time);
