/* From what the user typed to one running container. */
#pragma once

#include "os/container_list.h"

struct found_container {
	struct container_id id;
	char *name; /* its short id if it has none; to be freed */
	int pid; /* one of its processes */
	/* False where the engine made no cgroup for it, as a rootless one on cgroup v1. */
	bool has_cgroup;
};

/* By its whole id, else by its name, else by the start of its id. Errors list the candidates. */
MUST_USE struct error *container_find(const char *wanted, struct found_container *found);
/* Its name, or else its short id; to be freed. */
NEVER_NULL char *container_label(const struct container *container);
