/* A container's id, as every engine puts it in the name of the container's cgroup. */
#pragma once

#include "base/types.h"

#define CONTAINER_ID_LENGTH 64
#define CONTAINER_SHORT_ID_LENGTH 12

struct container_id {
	char text[CONTAINER_ID_LENGTH + 1]; /* "" for none */
};

/* False unless the text is exactly an id. */
bool container_id_parse(const char *text, struct container_id *id);
/* The innermost container of the process. False if it is in none, or is gone. */
bool container_id_of(int pid, struct container_id *id);
/* Whether the process is in this container, or in one inside it. */
bool container_id_holds(const struct container_id *id, int pid);
/* Cuts the path of a cgroup after the part that names the container. False if none does. */
bool container_id_cut_path(const struct container_id *id, char *path);
