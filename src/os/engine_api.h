/* Questions to a container engine, in Docker's HTTP API on a unix socket. It only reads. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/vector.h"

/*
 * Appends the paths of the sockets to ask: those of DOCKER_HOST and CONTAINER_HOST if either is
 * set, and otherwise the usual ones that exist. An address of another kind is an error, but not the
 * end.
 */
MUST_USE struct error *engine_sockets(text_vector *paths);
bool engine_is_chosen(void);

struct engine_answer {
	json_t *body; /* the caller's */
	/* The engine is in sear's pid namespace or in one below it. */
	bool is_visible;
};

/* Gives up after `patience` nanoseconds, with the code ETIMEDOUT. */
MUST_USE struct error *engine_get(const char *socket_path, const char *resource, u64 patience,
				  struct engine_answer *answer);
