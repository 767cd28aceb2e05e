/* What happened between samples, in the words of perf's PERF_RECORD_ lines. */
#pragma once

#include "base/output.h"
#include "profile/sink.h"

/* "MMAP2", "COMM" and so on. */
const char *task_event_type(const struct task_event *event);
/* One whole line. */
void task_event_text(struct output *out, const struct profile *profile,
		     const struct task_event *event);
