/* An entry's call graph in the shapes of `perf report -g`. */
#pragma once

#include "analysis/table.h"
#include "base/output.h"

enum graph_shape { GRAPH_NONE, GRAPH_ABSOLUTE, GRAPH_FRACTAL, GRAPH_FLAT, GRAPH_FOLDED };
enum graph_value { GRAPH_PERCENT, GRAPH_PERIOD, GRAPH_COUNT };
enum graph_order { ORDER_BY_DEFAULT, ORDER_CALLER, ORDER_CALLEE };

struct graph_style {
	enum graph_shape shape;
	enum graph_value value;
	enum graph_order order; /* which end of a stack comes first */
	double min_percent;
	u64 max_branches; /* at each fork; 0 for no limit */
	bool by_line;
	bool is_chosen, has_threshold; /* by the user */
	bool omits_entry; /* a graph that begins with the entry's own name leaves it out */
};

#define DEFAULT_GRAPH_STYLE                                 \
	{                                                   \
		.shape = GRAPH_ABSOLUTE, .min_percent = 0.5 \
	}

/* "graph,0.5,caller,function,percent", any of them in any order. */
MUST_USE struct error *graph_style_parse(struct graph_style *style, const char *text);
/* False, with nothing built, if the entry is too light to have a graph. */
bool graph_build(struct graph *graph, const struct table *table, const struct entry *entry,
		 const struct graph_style *style);
void graph_write(struct output *out, const struct graph *graph, const struct table *table,
		 const struct graph_style *style);
/* An array of nodes, each with its own under "next". */
void graph_write_json(struct output *out, const struct graph *graph, const struct table *table);
