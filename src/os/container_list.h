/* The containers of this machine, from what engines say and from the cgroups of its processes. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "os/container_id.h"

struct container {
	struct container_id id;
	char *name; /* NULL if no engine gave one */
	char *state; /* the engine's word, such as "running" or "exited"; or NULL */
	char *socket; /* of the engine that listed it, or NULL */
	int pid; /* one of its processes; 0 if none was seen in its cgroup */
};

/* A zeroed list is empty. Each source adds to what the others said of the same id. */
struct container_list {
	VECTOR(struct container) containers;
	text_vector troubles; /* why engines gave nothing, as sentences */
	bool has_answer; /* from some engine's socket */
	bool has_timed_out;
};

/* Each engine gets `patience` nanoseconds. */
void container_list_ask_engines(struct container_list *list, u64 patience);
void container_list_scan_processes(struct container_list *list);
/* NULL if it is not listed. */
struct container *container_list_get(const struct container_list *list,
				     const struct container_id *id);
/* Finds or adds. It may move the others. */
struct container *container_list_add(struct container_list *list, const struct container_id *id);
void container_list_deinit(struct container_list *list);
