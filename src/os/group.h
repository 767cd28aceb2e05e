/* A cgroup or a container as a target: a set of processes that others may join at any time. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "os/container_id.h"

struct group {
	char *name; /* as typed */
	/* The first of these that is set decides who belongs. */
	char *folder; /* a cgroup in the tree that perf events use */
	u64 mount_namespace; /* of a container without a cgroup */
	struct container_id container; /* set for every container */
	char *container_name; /* NULL for a plain cgroup */
};

typedef VECTOR(struct group) group_list;

MUST_USE struct error *group_of_cgroup(const char *name, struct group *group);
MUST_USE struct error *group_of_container(const char *name, struct group *group);
void group_deinit(struct group *group);

/* Whether the cgroup of `inner` is that of `outer` or below it. */
bool group_holds(const struct group *outer, const struct group *inner);
/* Appends those that are in it now. */
void group_list_processes(const struct group *group, int_vector *pids);
/* A descriptor for PERF_FLAG_PID_CGROUP, or -1 if the kernel will not let sear use one. */
int group_open_for_events(const struct group *group, int cpu);
