/* Work whose true profile is known. */
#pragma once

#include "base/error.h"

#define WORKLOAD_CALLS 1000
#define WORKLOAD_MILLISECONDS 200
/* The "calls" workload gives getpgid() this and the numbers after it. No process has them. */
#define WORKLOAD_FIRST_PID 1000000000

/* The functions of the "spin" workload, outermost first. The C library lies between them. */
#define WORKLOAD_OUTER "workload_sort"
#define WORKLOAD_INNER "workload_spin"

/* "spin", "kernel" or "calls". */
MUST_USE struct error *workload_run(const char *name);
/* Uses this much CPU time. */
void workload_spin(u64 milliseconds);
/* Calls getpgid() once. */
void workload_step(int number);
/* Calls workload_step() WORKLOAD_CALLS times. */
void workload_calls(void);
