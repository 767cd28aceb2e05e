/* The cgroup tree that perf events use, and who is in it. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/* cgroup v1's perf_event hierarchy where one is mounted, and otherwise the v2 tree. */
struct cgroup_tree {
	char *mount;
	char *root; /* the cgroup at the mount point, as /proc/PID/cgroup spells it */
	bool is_v1;
};

/* False if neither is mounted. */
bool cgroup_tree_init(struct cgroup_tree *tree);
void cgroup_tree_deinit(struct cgroup_tree *tree);

/* What follows the folder `top` in `path`, or NULL if the path is not within it. */
const char *cgroup_below(const char *path, const char *top);
/* The folder of the process's cgroup, to be freed; NULL if it is outside the mounted part. */
char *cgroup_folder_of(const struct cgroup_tree *tree, int pid);
/* The folder of a name such as "docker/ID", or of a whole path. */
MUST_USE struct error *cgroup_find(const struct cgroup_tree *tree, const char *name, char **folder);
/* Appends the processes of this cgroup and of those below it. */
void cgroup_list_processes(const char *folder, int_vector *pids);
