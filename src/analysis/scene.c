#include "analysis/scene.h"

#include "base/text.h"
#include "profile/wait_frames.h"

void scene_clear(struct scene *scene)
{
	if (!scene->is_built)
		return;
	listing_deinit(&scene->listing);
	table_deinit(&scene->table);
	tally_deinit(&scene->narrowed);
	tally_deinit(&scene->tabled);
	scene->sorted.count = 0;
	scene->is_built = false;
}

void scene_deinit(struct scene *scene)
{
	scene_clear(scene);
	narrowing_deinit(&scene->narrowing);
	vector_deinit(&scene->sorted);
	free(scene->search);
}

static struct error *choose_columns(struct scene *scene)
{
	struct column_options options = scene->options;
	options.children &= scene->figures.has_stacks;
	return columns_init(&scene->columns, &options, scene->profile);
}

/* The frames of waiting are drawn as the kernel's, but no code runs in them. */
static bool runs_in_kernel(const struct profile *profile, const struct frame *frame)
{
	return frame->kind == CODE_KERNEL &&
	       (profile->images.items[frame->image].kind != IMAGE_GENERATED ||
		text_equal(function_name(profile, frame_function(profile, frame)),
			   IN_KERNEL_FRAME_NAME));
}

static void measure(struct scene *scene)
{
	const struct profile *profile = scene->profile;
	const struct tally *tally = &scene->breakdown->tally;
	struct scene_figures *figures = &scene->figures;
	*figures = (struct scene_figures){
		.all = tally_total(tally, scene->event),
		.has_stacks =
			profile->totals.items[scene->event].has_stacks && !scene->options.by_branch,
	};
	AUTO_FREE bool *is_cut = NEW_ARRAY(bool, profile->stacks.count);
	for (size_t stack = 1; stack < profile->stacks.count; stack++) {
		u32 parent = profile->stacks.items[stack].parent;
		is_cut[stack] = parent ? is_cut[parent] :
					 stack_frame(profile, stack)->kind == CODE_TRUNCATED;
	}
	vector_each(row, &tally->rows) {
		if (row_context(tally, row)->event != scene->event)
			continue;
		figures->whole_stacks += is_cut[row->stack] ? 0 : row->amount.samples;
		if (runs_in_kernel(profile, stack_frame(profile, row->stack)))
			figures->kernel_weight += row->amount.weight;
	}
}

/* Then hiding code is a matter of hiding rows, and totals keep what the rows called. */
static bool rows_tell_code(const struct scene *scene)
{
	const struct sort_keys *keys = &scene->columns.keys;
	for (const struct sort_key *key = keys->items; key < keys->items + keys->count; key++)
		if (text_equal(key->name, "symbol") || text_equal(key->name, "dso"))
			return true;
	return false;
}

static const struct tally *narrow(const struct scene *scene, bool by_code, struct tally *room)
{
	const struct tally *all = &scene->breakdown->tally;
	return narrowing_apply(&scene->narrowing, by_code, scene->profile, all, scene->event,
			       room) ?
		       room :
		       all;
}

static void narrow_fully(struct scene *scene)
{
	scene->tally = narrow(scene, true, &scene->narrowed);
	scene->figures.shown = tally_total(scene->tally, scene->event);
}

bool scene_narrow_code(struct scene *scene)
{
	if (!rows_tell_code(scene))
		return false;
	tally_deinit(&scene->narrowed);
	tally_init(&scene->narrowed);
	narrow_fully(scene);
	scene_sort(scene);
	return true;
}

struct error *scene_build(struct scene *scene)
{
	scene_clear(scene);
	measure(scene);
	TRY(choose_columns(scene));
	scene->is_built = true;
	/* The same samples and details, under other keys. */
	struct breakdown part = *scene->breakdown;
	part.keys = &scene->columns.keys;
	tally_init(&scene->narrowed);
	tally_init(&scene->tabled);
	part.tally = *narrow(scene, !rows_tell_code(scene), &scene->tabled);
	narrow_fully(scene);
	bool has_tree =
		scene->figures.has_stacks && (scene->wants_graphs || scene_shows_totals(scene));
	table_init(&scene->table, scene->profile, &part, scene->event,
		   &(struct table_options){ .children = has_tree,
					    .graphs = has_tree && scene->wants_graphs,
					    .graphs_by_line = scene->graphs_by_line,
					    .only = scene->only });
	scene->table.total = scene->figures.all;
	const struct filter *filter = scene->filter;
	if (filter && scene->event < filter->hidden.count)
		amount_add(&scene->table.total,
			   scene->options.by_branch ? filter->hidden_branches.items[scene->event] :
						      filter->hidden.items[scene->event]);
	scene->listing = (struct listing){ 0 };
	scene_sort(scene);
	return NULL;
}

void scene_sort(struct scene *scene)
{
	/* The keys have been parsed before. */
	error_destroy(choose_columns(scene));
	struct listing *listing = &scene->listing;
	listing_deinit(listing);
	listing_init(listing, &scene->table, 1);
	bool shows_totals = scene_shows_totals(scene);
	bool tests_code = rows_tell_code(scene);
	size_t kept = 0;
	vector_each(row, &listing->rows) {
		const struct entry *entry = row->entries[0];
		if ((shows_totals || !amount_is_empty(entry->self)) &&
		    (!tests_code ||
		     narrowing_shows_function(&scene->narrowing, scene->profile, entry->function)))
			listing->rows.items[kept++] = *row;
	}
	listing->rows.count = kept;
	listing_sort(listing, &scene->columns.order);
	scene->sorted.count = 0;
	vector_each(row, &listing->rows)
		vector_push(&scene->sorted, *row);
	scene_filter(scene);
}

static bool holds_text(const struct scene *scene, const struct cell *cells)
{
	for (size_t i = 0; i < scene->columns.keys.count; i++)
		if (strcasestr(cells[i].text, scene->search))
			return true;
	return false;
}

void scene_filter(struct scene *scene)
{
	struct listing *listing = &scene->listing;
	bool shows_totals = scene_shows_totals(scene);
	listing->rows.count = 0;
	vector_each(row, &scene->sorted) {
		struct amount amount =
			shows_totals ? row->entries[0]->total : row->entries[0]->self;
		if (scene->most_rows && listing->rows.count == scene->most_rows)
			break;
		if (amount.samples >= scene->fewest_samples &&
		    percent_of(amount.weight, scene->table.total.weight) >= scene->percent_limit &&
		    (!scene->search || !*scene->search || holds_text(scene, row->cells)))
			vector_push(&listing->rows, *row);
	}
}
