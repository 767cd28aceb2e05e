/* Checks of what this machine lets sear do. Each measures only processes of its own. */
#pragma once

#include "base/error.h"

#define FINDING_TEXT_SIZE 1024

enum outcome { OUTCOME_FAILED, OUTCOME_SKIPPED, OUTCOME_OK };

/* It has no pointers, because it comes back from another process. */
struct finding {
	enum outcome outcome;
	char detail[FINDING_TEXT_SIZE]; /* what was measured, or the reason */
	char fix[FINDING_TEXT_SIZE]; /* lines; may be empty */
};

/* An error is a failure, unless it came through unavailable(). */
typedef struct error *check_function(struct finding *finding);

struct check {
	const char *name;
	check_function *run;
};

extern const struct check checks[];
extern const size_t check_count;

/* In a process of its own, a crash or a hang is one more failure. */
void check_run(const struct check *check, bool in_own_process, struct finding *finding);

/* ---- For the checks themselves ---- */

/* Makes it a skip if the error tells of a missing feature or privilege. NULL passes through. */
MUST_USE struct error *unavailable(struct finding *finding, struct error *error);
/* Notes what was measured. Unless `is_right`, that is also the error. */
MUST_USE PRINTF_LIKE(3, 4) struct error *conclude(struct finding *finding, bool is_right,
						  const char *format, ...);

check_function check_page_faults, check_task_clock, check_hardware, check_breakpoint,
	check_tracepoint, check_uprobes, check_inherited_probe, check_kprobes, check_cgroup;
check_function check_sampling, check_unwinding, check_kernel_names, check_tracepoint_samples;
check_function check_sample_rate, check_ring_memory, check_descriptors;
