#include "analysis/scene.h"

void scene_clear(struct scene *scene)
{
	if (!scene->is_built)
		return;
	listing_deinit(&scene->listing);
	table_deinit(&scene->table);
	tally_deinit(&scene->narrowed);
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
		if (stack_frame(profile, row->stack)->kind == CODE_KERNEL)
			figures->kernel_weight += row->amount.weight;
	}
}

struct error *scene_build(struct scene *scene)
{
	scene_clear(scene);
	measure(scene);
	TRY(choose_columns(scene));
	scene->is_built = true;
	tally_init(&scene->narrowed);
	/* The same samples and details, under other keys. */
	struct breakdown part = *scene->breakdown;
	part.keys = &scene->columns.keys;
	scene->tally = &scene->breakdown->tally;
	if (!narrowing_is_empty(&scene->narrowing)) {
		narrowing_apply(&scene->narrowing, scene->profile, scene->tally, scene->event,
				&scene->narrowed);
		scene->tally = &scene->narrowed;
		part.tally = scene->narrowed;
	}
	scene->figures.shown = tally_total(scene->tally, scene->event);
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
	bool tests_code = scene->columns.keys.needs & NEEDS_CODE;
	size_t kept = 0;
	vector_each(row, &listing->rows) {
		const struct entry *entry = row->entries[0];
		if (!amount_is_empty(entry->self) ||
		    (shows_totals &&
		     (!tests_code || narrowing_shows_function(&scene->narrowing, scene->profile,
							      entry->function))))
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
