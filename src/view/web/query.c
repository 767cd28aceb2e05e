#include "view/web/query.h"

#include "base/text.h"

#define MAX_SECONDS 1e8
#define MAX_SEARCH_LENGTH 1000

/* Leaves `choice` as it is if the parameter is absent. */
static struct error *read_choice(const struct parameters *parameters, const char *name,
				 const char *choices, unsigned *choice)
{
	const char *text = parameter(parameters, name);
	if (!text)
		return NULL;
	CLEANUP(text_vector_deinit) text_vector words = { 0 };
	text_split(choices, '|', &words);
	for (*choice = 0; *choice < words.count; ++*choice)
		if (text_equal(words.items[*choice], text))
			return NULL;
	return error_usage("%s must be %s, not '%s'", name, choices, text);
}

static struct error *read_count(const struct parameters *parameters, const char *name, u64 most,
				u64 *count)
{
	const char *text = parameter(parameters, name);
	if (text && (!parse_unsigned(text, count) || !*count || *count > most))
		return error_usage("%s must be from 1 to %" PRIu64 ", not '%s'", name, most, text);
	return NULL;
}

static bool parse_time(const char *text, u64 *time)
{
	double seconds;
	if (!parse_real(text, &seconds) || seconds < 0 || seconds > MAX_SECONDS)
		return false;
	*time = (u64)(seconds * US_PER_SECOND + 0.5);
	return true;
}

static struct error *read_time(const struct parameters *parameters, const char *name, u64 *time)
{
	const char *text = parameter(parameters, name);
	if (text && !parse_time(text, time))
		return error_usage("%s must be a time in seconds, not '%s'", name, text);
	return NULL;
}

static struct error *read_range(const struct parameters *parameters, const char *name,
				struct selection *selection)
{
	const char *text = parameter(parameters, name);
	if (!text)
		return NULL;
	CLEANUP(text_vector_deinit) text_vector ends = { 0 };
	text_split(text, ',', &ends);
	if (ends.count != 2 || !parse_time(ends.items[0], &selection->from) ||
	    !parse_time(ends.items[1], &selection->to) || selection->from > selection->to)
		return error_usage("%s must be FROM,TO in seconds, not '%s'", name, text);
	return NULL;
}

/* The first of the recording, if `event` is NULL. */
static const struct series *find_series(const struct store *store, u32 recording, const char *event)
{
	vector_each(series, &store->series)
		if (series->recording == recording &&
		    (!event || text_equal(store_text(store, series->event), event)))
			return series;
	return NULL;
}

static struct error *read_threads(struct query *query, const struct store *store, const char *text)
{
	if (!text)
		return NULL;
	CLEANUP(text_vector_deinit) text_vector words = { 0 };
	text_split(text, ',', &words);
	query->selected.threads = query->threads = NEW_ARRAY(bool, store->threads.count);
	vector_each(word, &words) {
		double tid;
		if (!parse_real(*word, &tid))
			return error_usage("threads must be a list of thread ids, not '%s'", text);
		for (size_t i = 0; i < store->threads.count; i++)
			query->threads[i] |= store->threads.items[i].tid == tid;
	}
	return NULL;
}

static struct error *read_selections(struct query *query, const struct store *store,
				     const struct parameters *parameters)
{
	unsigned shown = 0;
	TRY(read_choice(parameters, "show", store->recording_count > 1 ? "after|before" : "after",
			&shown));
	const char *event = parameter(parameters, "event");
	const struct series *series = find_series(store, shown, event);
	if (event && !series)
		return error_usage("the recording has no samples of the event '%s'", event);
	query->selected = (struct selection){ series, 0, UINT64_MAX };
	TRY(read_range(parameters, "range", &query->selected));
	TRY(read_threads(query, store, parameter(parameters, "threads")));

	const char *baseline = parameter(parameters, "baseline");
	query->is_comparison =
		baseline ? !text_equal(baseline, "none") : store->recording_count > 1;
	if (!query->is_comparison)
		return NULL;
	if (baseline) {
		query->baseline = query->selected;
		return read_range(parameters, "baseline", &query->baseline);
	}
	const struct series *other =
		series ? find_series(store, !shown, store_text(store, series->event)) : NULL;
	query->baseline = (struct selection){ other ? other : find_series(store, !shown, NULL), 0,
					      UINT64_MAX };
	return NULL;
}

static struct error *read_graph(struct query *query, const struct parameters *parameters)
{
	unsigned grouping = GROUP_NAME, folding = FOLD_NONE, hides_kernel = 0, is_reversed = 0;
	TRY(read_choice(parameters, "group", "name|thread|process|container|none", &grouping));
	TRY(read_choice(parameters, "fold", "none|direct|all", &folding));
	TRY(read_choice(parameters, "kernel", "show|hide", &hides_kernel));
	TRY(read_choice(parameters, "reverse", "0|1", &is_reversed));
	query->shape = (struct tree_shape){ grouping, folding, hides_kernel };
	u64 width = 2000, rows = 200;
	TRY(read_count(parameters, "width", 100000, &width));
	TRY(read_count(parameters, "rows", 2000, &rows));
	const char *zoom = parameter(parameters, "zoom");
	text_split(zoom ? zoom : "", ';', &query->zoom);
	query->frames =
		(struct frame_options){ is_reversed, &query->zoom, 1 / (double)width, rows };
	return NULL;
}

static struct error *read_cells(struct query *query, const struct parameters *parameters)
{
	u64 count = 500;
	query->cells.step = US_PER_SECOND / 50;
	TRY(read_time(parameters, "start", &query->start));
	TRY(read_time(parameters, "step", &query->cells.step));
	TRY(read_count(parameters, "cells", 100000, &count));
	query->cells.count = count;
	return query->cells.step ? NULL : error_usage("step must be at least a microsecond");
}

struct error *query_init(struct query *query, const struct store *store,
			 const struct parameters *parameters)
{
	*query = (struct query){ .limit = 200 };
	TRY(read_selections(query, store, parameters));
	TRY(read_graph(query, parameters));
	TRY(read_cells(query, parameters));
	TRY(read_count(parameters, "limit", 1000000, &query->limit));
	unsigned order = ORDER_SELF;
	TRY(read_choice(parameters, "sort", "self|total|self-change|total-change", &order));
	query->order = order;
	const char *function = parameter(parameters, "function");
	query->function = function ? store_find_function(store, function) : 0;
	const char *search = parameter(parameters, "search");
	if (search && strlen(search) > MAX_SEARCH_LENGTH)
		return error_usage("search must be at most %d bytes", MAX_SEARCH_LENGTH);
	search_init(&query->search, store, search, query->shape.hides_kernel);
	return NULL;
}

void query_deinit(struct query *query)
{
	search_deinit(&query->search);
	text_vector_deinit(&query->zoom);
	free(query->threads);
}
