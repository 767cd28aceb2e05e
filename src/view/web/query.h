/* The parameters of a route, checked. docs/commands/serve.md says what each means. */
#pragma once

#include "analysis/browse/activity.h"
#include "analysis/browse/frames.h"
#include "analysis/browse/shares.h"

/* `get` returns NULL for one that is absent or empty. */
struct parameters {
	const char *(*get)(void *context, const char *name);
	void *context;
};

static inline const char *parameter(const struct parameters *parameters, const char *name)
{
	return parameters->get(parameters->context, name);
}

struct query {
	struct selection selected, baseline;
	bool is_comparison;
	struct tree_shape shape;
	struct frame_options frames;
	struct search search;
	u32 function;
	enum share_order order;
	u64 limit;
	u64 start; /* of the cells */
	struct cells cells;

	bool *threads;
	text_vector zoom;
};

/* It must not move, and needs deinitialising after an error too. Errors are of usage. */
MUST_USE struct error *query_init(struct query *query, const struct store *store,
				  const struct parameters *parameters);
void query_deinit(struct query *query);
