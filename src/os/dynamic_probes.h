/* The probes that tracefs holds, in kprobe_events and uprobe_events. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/* The kernel's MAX_EVENT_NAME_LEN, less the NUL. It holds for groups too. */
#define PROBE_NAME_LIMIT 63

/* One line of those files. Lines with the same group and name make one event. Texts are owned. */
struct probe_line {
	bool is_kernel, is_return;
	char *group, *name;
	char *target; /* a file's path, or a kernel function as [MODULE:]NAME */
	u64 offset; /* in that file or function */
	u64 semaphore; /* the file offset of a counter that the kernel raises, or 0 */
	char *arguments; /* each with a space before it: " n=%di:s32" */
};

typedef VECTOR(struct probe_line) probe_lines;

void probe_line_deinit(struct probe_line *line);
void probe_lines_deinit(probe_lines *lines);
/* As the kernel reads it, without the newline. */
NEVER_NULL char *probe_line_text(const struct probe_line *line);

/* Appends all that there are. A kind of probe that the kernel lacks has none. */
MUST_USE struct error *dynamic_probes_list(probe_lines *lines);
/* Before Linux 5.4 an event has one place, and a second line of its name replaces the first. */
bool dynamic_probes_can_share_events(void);
/* What an old kernel lacks of the line is left out. */
MUST_USE struct error *dynamic_probe_add(const struct probe_line *line);
/* Removes the line's whole event. The error's code is EBUSY while it is in use. */
MUST_USE struct error *dynamic_probe_remove(const struct probe_line *line);
NEVER_NULL struct error *probes_unsupported(bool is_kernel);
