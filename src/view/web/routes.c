#include "view/web/routes.h"

#include <errno.h>

#include "base/text.h"
#include "base/threads.h"
#include "view/json.h"
#include "view/web/summary.h"

#define MAX_TRACK_CELLS 10000000

static const char *const kind_names[FLAME_KIND_COUNT] = {
	[FLAME_THREAD] = "group",
	[FLAME_TRUNCATED] = "truncated",
	[FLAME_KERNEL] = "kernel",
	[FLAME_JIT] = "jit",
	[FLAME_INTERPRETED] = "interpreted",
	[FLAME_NATIVE] = "native",
	[FLAME_INLINED_JIT] = "inlined-jit",
	[FLAME_INLINED] = "inlined",
	[FLAME_UNNAMED] = "unnamed",
	[FLAME_BLOCKED] = "blocked",
	[FLAME_RUNNABLE] = "runnable",
};

struct answer {
	const struct store *store;
	struct tree_cache *trees;
	const struct query *query;
	struct output *out;
};

struct browsed *browsed_create(void)
{
	struct browsed *browsed = NEW(struct browsed);
	store_init(&browsed->store);
	pthread_mutex_init(&browsed->lock, NULL);
	return browsed;
}

void browsed_destroy(struct browsed *browsed)
{
	if (!browsed)
		return;
	pthread_mutex_destroy(&browsed->lock);
	tree_cache_deinit(&browsed->trees);
	store_deinit(&browsed->store);
	free(browsed);
}

static void write_amount(struct output *out, const char *key, struct amount amount)
{
	json_open(out, key, '[');
	output_decimal(out, amount.samples, 0);
	output_char(out, ',');
	output_decimal(out, amount.weight, 0);
	output_char(out, ']');
}

static void write_total(const struct answer *answer, struct compared total)
{
	write_amount(answer->out, "total", total.selected);
	if (answer->query->is_comparison)
		write_amount(answer->out, "baseline_total", total.baseline);
}

static void write_function(const struct answer *answer, u32 id)
{
	const struct stored_function *function = &answer->store->functions.items[id];
	json_text(answer->out, "name", store_text(answer->store, function->name));
	json_text(answer->out, "library", store_text(answer->store, function->library));
	json_text(answer->out, "kind", kind_names[function->kind]);
	if (answer->query->search.functions && answer->query->search.functions[id])
		json_flag(answer->out, "matches", true);
}

/* Sums the selections, and writes what every answer about them begins with. */
static void begin_sums(const struct answer *answer, struct tree_shape shape, struct tree_sums *sums)
{
	const struct query *query = answer->query;
	tree_sums_init(sums, tree_cache_get(answer->trees, answer->store, shape), &query->selected,
		       query->is_comparison ? &query->baseline : NULL);
	write_total(answer, tree_total(sums, 0));
	if (query->search.stacks)
		write_amount(answer->out, "matched",
			     search_total(&query->search, &query->selected));
}

static struct error *answer_flame(const struct answer *answer)
{
	struct output *out = answer->out;
	CLEANUP(tree_sums_deinit) struct tree_sums sums;
	begin_sums(answer, answer->query->shape, &sums);
	CLEANUP(shown_frames_deinit) struct shown_frames shown;
	shown_frames_init(&shown, &sums, &answer->query->frames);
	json_number(out, "zoomed", shown.zoomed);
	json_flag(out, "is_cut", shown.is_cut);
	AUTO_FREE u32 *places = NEW_ARRAY(u32, answer->store->functions.count);
	AUTO_VECTOR u32_vector used = { 0 };
	json_open(out, "frames", '[');
	vector_each(frame, &shown.frames) {
		if (!places[frame->function]) {
			vector_push(&used, frame->function);
			places[frame->function] = used.count;
		}
		json_open_item(out);
		json_number(out, "depth", frame->depth);
		json_number(out, "function", places[frame->function] - 1);
		write_amount(out, "self", frame->self);
		write_total(answer, frame->total);
		output_char(out, '}');
	}
	output_char(out, ']');
	json_open(out, "functions", '[');
	vector_each(function, &used) {
		json_open_item(out);
		write_function(answer, *function);
		output_char(out, '}');
	}
	output_char(out, ']');
	return NULL;
}

static void write_share(const struct answer *answer, const struct share *share, bool is_line)
{
	struct output *out = answer->out;
	if (is_line) {
		const struct stored_line *line = &answer->store->lines.items[share->id];
		json_text(out, "file", store_text(answer->store, line->file));
		json_number(out, "line", line->number);
	} else {
		write_function(answer, share->id);
	}
	write_amount(out, "self", share->self.selected);
	if (answer->query->is_comparison)
		write_amount(out, "baseline_self", share->self.baseline);
	write_total(answer, share->total);
	output_char(out, '}');
}

/* Returns how many rows there are, written or not. */
static size_t write_shares(const struct answer *answer, const struct tree_sums *sums,
			   const char *key, enum share_rows rows)
{
	const struct query *query = answer->query;
	const bool *wanted = rows == ROWS_FUNCTIONS ? query->search.functions : NULL;
	AUTO_VECTOR share_vector shares = { 0 };
	shares_find(&shares, sums, rows, query->function,
		    rows == ROWS_FUNCTIONS ? query->order : ORDER_TOTAL);
	size_t count = 0;
	json_open(answer->out, key, '[');
	vector_each(share, &shares) {
		if ((wanted && !wanted[share->id]) || count++ >= query->limit)
			continue;
		json_open_item(answer->out);
		write_share(answer, share, rows == ROWS_LINES);
	}
	output_char(answer->out, ']');
	return count;
}

static struct tree_shape shape_of_tables(const struct query *query)
{
	return (struct tree_shape){ GROUP_NONE, FOLD_NONE, query->shape.hides_kernel, true };
}

static struct error *answer_functions(const struct answer *answer)
{
	CLEANUP(tree_sums_deinit) struct tree_sums sums;
	begin_sums(answer, shape_of_tables(answer->query), &sums);
	size_t count = write_shares(answer, &sums, "functions", ROWS_FUNCTIONS);
	json_number(answer->out, "count", count);
	return NULL;
}

static struct error *answer_function(const struct answer *answer)
{
	CLEANUP(tree_sums_deinit) struct tree_sums sums;
	begin_sums(answer, shape_of_tables(answer->query), &sums);
	AUTO_VECTOR share_vector itself = { 0 };
	shares_find(&itself, &sums, ROWS_ITSELF, answer->query->function, ORDER_TOTAL);
	vector_each(share, &itself) {
		json_open(answer->out, "function", '{');
		write_share(answer, share, false);
	}
	write_shares(answer, &sums, "callers", ROWS_CALLERS);
	write_shares(answer, &sums, "callees", ROWS_CALLEES);
	write_shares(answer, &sums, "lines", ROWS_LINES);
	return NULL;
}

static void write_cells(const struct answer *answer, const char *key, const u32 *cells)
{
	if (!cells)
		return;
	json_open(answer->out, key, '[');
	for (size_t i = 0; i < answer->query->cells.count; i++) {
		json_separate(answer->out);
		output_decimal(answer->out, cells[i], 0);
	}
	output_char(answer->out, ']');
}

static void write_track(const struct answer *answer, const struct track *track)
{
	write_cells(answer, "counts", track->counts);
	write_cells(answer, "matches", track->matches);
	if (!track->states)
		return;
	static const char *const names[SHOWN_STATES] = { "running", "waiting", "sleeping",
							 "blocked" };
	json_open(answer->out, "states", '{');
	for (size_t i = 0; i < SHOWN_STATES; i++)
		write_cells(answer, names[i], track->states + i * answer->query->cells.count);
	output_char(answer->out, '}');
}

static struct error *answer_heatmap(const struct answer *answer)
{
	const struct query *query = answer->query;
	struct selection selection = { query->selected.series, query->start, 0, query->threads };
	CLEANUP(activity_deinit) struct activity activity;
	activity_of_all(&activity, selection, query->cells, &query->search);
	write_track(answer, activity.tracks.items);
	return NULL;
}

static struct error *answer_timeline(const struct answer *answer)
{
	const struct query *query = answer->query;
	const struct store *store = answer->store;
	struct output *out = answer->out;
	if (query->limit * query->cells.count > MAX_TRACK_CELLS)
		return error_usage("limit times cells must be at most %d", MAX_TRACK_CELLS);
	CLEANUP(activity_deinit) struct activity activity;
	activity_by_thread(&activity, store,
			   (struct selection){ query->selected.series, query->start }, query->cells,
			   &query->search, query->limit);
	json_number(out, "count", activity.tracks.count + activity.left_out);
	json_open(out, "tracks", '[');
	vector_each(track, &activity.tracks) {
		const struct stored_thread *thread = &store->threads.items[track->thread];
		json_open_item(out);
		output_format(out, "\"pid\":%d,\"tid\":%d", thread->pid, thread->tid);
		u32 name = store->functions.items[thread->groups[GROUP_NAME]].name;
		json_text(out, "name", store_text(store, name));
		json_number(out, "samples", track->samples);
		write_track(answer, track);
		output_char(out, '}');
	}
	output_char(out, ']');
	return NULL;
}

struct error *routes_answer(struct browsed *browsed, const char *route,
			    const struct parameters *parameters, struct output *out)
{
	static const struct {
		const char *name;
		struct error *(*answer)(const struct answer *answer);
	} routes[] = {
		{ "flame", answer_flame },	 { "functions", answer_functions },
		{ "function", answer_function }, { "heatmap", answer_heatmap },
		{ "timeline", answer_timeline },
	};
	HOLD_LOCK(&browsed->lock);
	if (text_equal(route, "summary")) {
		summary_write(&browsed->store, browsed->is_live, out);
		return NULL;
	}
	for (size_t i = 0; i < ARRAY_SIZE(routes); i++) {
		if (!text_equal(route, routes[i].name))
			continue;
		CLEANUP(query_deinit) struct query query;
		TRY(query_init(&query, &browsed->store, parameters));
		output_char(out, '{');
		TRY(routes[i].answer(
			&(struct answer){ &browsed->store, &browsed->trees, &query, out }));
		output_char(out, '}');
		return NULL;
	}
	return error_system(ENOENT, "api/%s", route);
}
