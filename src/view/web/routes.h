/* The questions that the page asks, answered in JSON. web/page/routes.js gives the same answers. */
#pragma once

#include <pthread.h>

#include "view/web/query.h"

/* A store and what is kept between questions about it. */
struct browsed {
	struct store store;
	struct tree_cache trees;
	bool is_live;
	pthread_mutex_t lock; /* held during an answer; whoever adds samples takes it too */
};

struct browsed *browsed_create(void);
void browsed_destroy(struct browsed *browsed);

/* The error's code is ENOENT if there is no such route. */
MUST_USE struct error *routes_answer(struct browsed *browsed, const char *route,
				     const struct parameters *parameters, struct output *out);
