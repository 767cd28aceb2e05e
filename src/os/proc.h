/* What /proc and /sys say about processes and CPUs. */
#pragma once

#include "base/vector.h"

/* These append. */
void proc_list_processes(int_vector *pids);
void proc_list_threads(int pid, int_vector *tids);
void proc_online_cpus(int_vector *cpus);

/* The first number on the line "NAME:" of /proc/TID/status, or -1. */
s64 proc_status_number(int tid, const char *name);
/* False for a thread that is gone or a zombie. */
bool proc_thread_is_alive(int tid);
/* True while any of its threads is alive, even if the first has exited. */
bool proc_process_is_alive(int pid);
