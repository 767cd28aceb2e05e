/*
 * Which file each descriptor of each process names, as far as the calls show it. A number is
 * reused only after it was closed, so following the calls that close keeps every name right.
 */
#pragma once

#include "arch/syscalls.h"
#include "profile/sink.h"

/* A zeroed one is empty. */
struct descriptors {
	struct pointer_map processes; /* by pid */
};

void descriptors_deinit(struct descriptors *descriptors);
/* NULL if it is not known. It lasts until the next change. */
const char *descriptors_path(const struct descriptors *descriptors, s32 pid, s32 fd);
/* A NULL `path` forgets it. */
void descriptors_set(struct descriptors *descriptors, s32 pid, s32 fd, const char *path);
void descriptors_note_task(struct descriptors *descriptors, const struct profile *profile,
			   const struct task_event *event);

enum descriptor_effect {
	KEEPS_FDS,
	OPENS_FD,
	OPENS_FD_AT,
	COPIES_FD,
	CLOSES_FD,
	CLOSES_FDS,
	OPENS_SOCKET,
	OPENS_EPOLL,
	OPENS_EVENTFD,
	OPENS_TIMERFD,
};

enum descriptor_effect descriptor_effect_of(const struct syscall *call);
/* For a call that has returned. `texts` has NULL for each string that is not known. */
void descriptors_note_call(struct descriptors *descriptors, s32 pid, enum descriptor_effect effect,
			   const u64 *arguments, const char *const *texts, s64 result);
