/*
 * An entry is a pair: a group, from the keys that look at a sample's context, and a site, from the
 * keys that look at code. The call tree has a node for each group, with its stacks underneath.
 */
#include "analysis/table.h"

#include "base/sort.h"

#define HIDDEN_SITE UINT32_MAX

struct cell_link {
	struct cell cell;
	u32 previous;
};

static inline u64 hash_link(struct cell_link link)
{
	return hash_pair(hash_pair((uintptr_t)link.cell.text, link.cell.number), link.previous);
}

static inline bool equal_link(struct cell_link a, struct cell_link b)
{
	return a.cell.text == b.cell.text && a.cell.number == b.cell.number &&
	       a.previous == b.previous;
}

DEFINE_HASH_MAP(link_map, struct cell_link, u32, hash_link, equal_link);

struct builder {
	struct table *table;
	struct profile *profile;
	const struct breakdown *breakdown;
	const struct table_options *options;
	/* Groups and sites are lists of cells, linked backwards. 1 is the empty list. */
	VECTOR(struct cell_link) links;
	struct link_map link_ids;
	struct id_map entry_ids;
	u32 *group_of_context, *site_of_function; /* 0 until needed */
	call_paths paths;
	u32_vector entry_of_path; /* plus 1; 0 if it is hidden */
	u32 *entry_of_row; /* likewise */
};

static u32 find_list(struct builder *builder, struct key_input input, bool of_code)
{
	const struct sort_keys *keys = builder->table->keys;
	input.profile = builder->profile;
	input.full_source_path = keys->full_source_path;
	u32 list = 1;
	for (input.key = 0; input.key < keys->count; input.key++) {
		const struct sort_key *key = &keys->items[input.key];
		if ((bool)(key->needs & NEEDS_CODE) != of_code)
			continue;
		struct cell_link link = { sort_key_cell(key, input), list };
		u32 *id = link_map_insert(&builder->link_ids, link, NULL);
		if (!*id) {
			*id = builder->links.count;
			vector_push(&builder->links, link);
		}
		list = *id;
	}
	return list;
}

static u32 find_group(struct builder *builder, u32 id)
{
	if (!builder->group_of_context[id]) {
		const struct context *context = &builder->breakdown->tally.contexts.items[id];
		struct detail detail = breakdown_detail(builder->breakdown, context);
		builder->group_of_context[id] = find_list(
			builder, (struct key_input){ .context = context, .detail = &detail },
			false);
	}
	return builder->group_of_context[id];
}

static u32 find_site(struct builder *builder, struct location location)
{
	u32 *site = &builder->site_of_function[location.function];
	if (*site == HIDDEN_SITE || (*site && !(builder->table->keys->needs & NEEDS_LINES)))
		return *site;
	const struct filter_options *only = builder->options->only;
	if (only && !filter_function_passes(only, builder->profile, location.function))
		*site = HIDDEN_SITE;
	else
		*site = find_list(builder, (struct key_input){ .location = location }, true);
	return *site;
}

/* The entry's index plus 1, or 0 if the filter hides it. */
static u32 find_entry(struct builder *builder, u32 group, struct location location)
{
	struct table *table = builder->table;
	u32 site = find_site(builder, location);
	if (site == HIDDEN_SITE)
		return 0;
	u32 *id = id_map_insert(&builder->entry_ids, pair_key(group, site), NULL);
	if (*id)
		return *id;
	vector_push(&table->entries, (struct entry){ .function = location.function });
	vector_resize(&table->cells, table->entries.count * table->keys->count);
	struct cell *cell = table->cells.items + table->cells.count;
	for (size_t key = table->keys->count; key--;) {
		u32 *list = table->keys->items[key].needs & NEEDS_CODE ? &site : &group;
		*--cell = builder->links.items[*list].cell;
		*list = builder->links.items[*list].previous;
	}
	return *id = table->entries.count;
}

static void add_row(struct builder *builder, const struct tally_row *row, u32 entry_id,
		    u32 function)
{
	struct entry *entry = &builder->table->entries.items[entry_id - 1];
	amount_add(&entry->self, row->amount);
	entry->total = entry->self;
	if (builder->profile->functions.items[function].kind == CODE_KERNEL)
		entry->kernel_weight += row->amount.weight;
}

static void add_rows(struct builder *builder)
{
	const struct tally *tally = &builder->breakdown->tally;
	const struct profile *profile = builder->profile;
	/* In a loop of their own, these cache misses overlap. */
	AUTO_FREE u32 *functions = reallocate(NULL, tally->rows.count, sizeof(u32));
	for (size_t i = 0; i < tally->rows.count; i++)
		functions[i] =
			frame_function(profile, stack_frame(profile, tally->rows.items[i].stack));
	for (size_t i = 0; i < tally->rows.count; i++) {
		const struct tally_row *row = &tally->rows.items[i];
		if (row_context(tally, row)->event != builder->table->event)
			continue;
		struct location location = { functions[i] };
		if (builder->table->keys->needs & NEEDS_LINES)
			location = frame_own_location(profile, stack_frame(profile, row->stack));
		u32 id = find_entry(builder, find_group(builder, row->context), location);
		if (id)
			add_row(builder, row, id, functions[i]);
		builder->entry_of_row[i] = id;
	}
}

static void choose_paths(struct builder *builder)
{
	const struct tally *tally = &builder->breakdown->tally;
	const struct table *table = builder->table;
	u64 min_weight =
		(u64)(MIN(builder->options->min_graph_share, 1) * (double)table->total.weight);
	vector_reserve(&builder->paths, tally->rows.count);
	for (size_t i = 0; i < tally->rows.count; i++) {
		const struct tally_row *row = &tally->rows.items[i];
		u32 id = builder->entry_of_row[i];
		if (builder->options->children ?
			    row_context(tally, row)->event != table->event :
			    !id || table->entries.items[id - 1].self.weight < min_weight)
			continue;
		vector_push(&builder->paths,
			    (struct call_path){ row->amount, row->stack,
						builder->group_of_context[row->context] });
		vector_push(&builder->entry_of_path, id);
	}
}

/* A label for each location. The first ones stand for the functions, without lines. */
static u32 *label_locations(struct table *table, bool by_line)
{
	const struct profile *profile = table->profile;
	vector_resize(&table->places, profile->functions.count + 1);
	for (size_t i = 0; i < profile->functions.count; i++)
		table->places.items[i + 1].function = i;
	u32 *labels = NEW_ARRAY(u32, profile->locations.count);
	struct span_map known = { 0 };
	for (size_t i = 0; i < profile->locations.count; i++) {
		const struct location *location = &profile->locations.items[i];
		labels[i] = location->function + 1;
		if (!by_line || !location->file)
			continue;
		u32 *label = span_map_insert(
			&known, (struct bytes){ (const u8 *)location, sizeof *location }, NULL);
		if (!*label) {
			*label = table->places.count;
			vector_push(&table->places, *location);
		}
		labels[i] = *label;
	}
	span_map_deinit(&known);
	return labels;
}

/* Places that a graph would print alike become one. */
static void label_graphs(struct table *table, bool by_line)
{
	const struct profile *profile = table->profile;
	table->graph_labels = NEW_ARRAY(u32, table->places.count);
	struct link_map known = { 0 };
	for (size_t i = 1; i < table->places.count; i++) {
		const struct location *place = &table->places.items[i];
		const struct function *function = &profile->functions.items[place->function];
		struct cell_link look = {
			{ profile_text(profile, function->name),
			  by_line ? (s64)pair_key(place->file, place->line) : 0 },
			function->is_inlined,
		};
		u32 *label = link_map_insert(&known, look, NULL);
		table->graph_labels[i] = *label = *label ? *label : i;
	}
	link_map_deinit(&known);
}

static void find_ends(struct builder *builder)
{
	struct table *table = builder->table;
	size_t count = builder->paths.count;
	AUTO_FREE struct keyed *order = NEW_ARRAY(struct keyed, count + 1);
	for (size_t i = 0; i < count; i++)
		order[i] = (struct keyed){
			pair_key(builder->entry_of_path.items[i], builder->paths.items[i].node), i
		};
	sort_keyed(order, count);
	table->ends = NEW_ARRAY(struct call_end, count + 1);
	for (size_t i = 0; i < count; i++) {
		const struct call_path *path = &builder->paths.items[order[i].value];
		table->ends[i].node = path->node;
		table->ends[i + 1].before = table->ends[i].before;
		amount_add(&table->ends[i + 1].before, path->amount);
		u32 id = order[i].key >> 32;
		if (id && !table->entries.items[id - 1].seeds.end_count++)
			table->entries.items[id - 1].seeds.ends = &table->ends[i];
	}
}

/* The tree is searched twice, to count and then to fill, which halves the memory that it takes. */
struct visit_search {
	struct call_visit *visits; /* NULL while counting */
	VECTOR(struct visited_entry {
		u32 next; /* the count of its visits, and then the place of the next one */
		u32 node; /* of its latest */
	}) entries; /* by entry plus 1; the first stands for the hidden ones */
	struct seen_label {
		u32 root, entry; /* its entry under this root */
	} * labels;
};

static void search_node(struct builder *builder, struct visit_search *search, u32 root, u32 node)
{
	const struct table *table = builder->table;
	const struct call_node *nodes = table->tree.nodes;
	const u32 *labels = table->tree.labels;
	for (u32 position = nodes[node].first, last = nodes[node].last; position <= last;
	     position++) {
		struct seen_label *seen = &search->labels[labels[position]];
		if (UNLIKELY(seen->root != root)) {
			*seen = (struct seen_label){
				root, find_entry(builder, labels[nodes[root].first],
						 table->places.items[labels[position]])
			};
			vector_at(&search->entries, seen->entry);
		}
		struct visited_entry *entry = &search->entries.items[seen->entry];
		bool is_first = entry->node != node;
		entry->node = node;
		entry->next += is_first;
		if (!search->visits || !seen->entry)
			continue;
		if (is_first)
			search->visits[entry->next - 1] = (struct call_visit){ node, position };
		search->visits[entry->next - 1].last = position;
	}
}

static void search_tree(struct builder *builder, struct visit_search *search)
{
	const struct call_tree *tree = &builder->table->tree;
	call_tree_each_child(root, tree, 0)
	{
		for (u32 node = root + 1; node < tree->nodes[root].end; node++)
			search_node(builder, search, root, node);
	}
}

static void find_visits(struct builder *builder)
{
	struct table *table = builder->table;
	struct visit_search search = { .labels =
					       NEW_ARRAY(struct seen_label, table->places.count) };
	search_tree(builder, &search);
	vector_resize(&search.entries, table->entries.count + 1);
	size_t count = 0;
	for (size_t id = 1; id <= table->entries.count; id++)
		count += search.entries.items[id].next;
	search.visits = table->visits = reallocate(NULL, count, sizeof *table->visits);
	for (size_t id = 1, used = 0; id <= table->entries.count; id++) {
		struct graph_seeds *seeds = &table->entries.items[id - 1].seeds;
		seeds->visits = table->visits + used;
		seeds->visit_count = search.entries.items[id].next;
		search.entries.items[id] = (struct visited_entry){ used };
		used += seeds->visit_count;
	}
	search_tree(builder, &search);
	vector_deinit(&search.entries);
	free(search.labels);
}

static void find_roots(struct builder *builder)
{
	struct table *table = builder->table;
	AUTO_FREE u32 *root_of_group = NEW_ARRAY(u32, builder->links.count);
	call_tree_each_child(root, &table->tree, 0)
		root_of_group[table->tree.labels[table->tree.nodes[root].first]] = root;
	hash_map_each(pair, &builder->entry_ids)
		table->entries.items[pair->value - 1].seeds.root = root_of_group[pair->key >> 32];
}

static void add_tree(struct builder *builder)
{
	struct table *table = builder->table;
	const struct table_options *options = builder->options;
	AUTO_FREE u32 *labels = label_locations(
		table,
		options->graphs_by_line || (options->children && table->keys->needs & NEEDS_LINES));
	choose_paths(builder);
	call_tree_init(&table->tree, table->profile, labels, &builder->paths);
	find_ends(builder);
	vector_deinit(&builder->paths);
	vector_deinit(&builder->entry_of_path);
	if (options->children) {
		find_visits(builder);
		vector_each(entry, &table->entries)
			entry->total = graph_seeds_total(&entry->seeds, &table->tree);
	}
	find_roots(builder);
	if (options->graphs)
		label_graphs(table, options->graphs_by_line);
}

void table_init(struct table *table, struct profile *profile, const struct breakdown *breakdown,
		u32 event, const struct table_options *options)
{
	*table = (struct table){ profile, breakdown->keys, event,
				 tally_total(&breakdown->tally, event) };
	struct builder builder = {
		.table = table,
		.profile = profile,
		.breakdown = breakdown,
		.options = options,
		.group_of_context = NEW_ARRAY(u32, breakdown->tally.contexts.count + 1),
		.site_of_function = NEW_ARRAY(u32, profile->functions.count),
		.entry_of_row = NEW_ARRAY(u32, breakdown->tally.rows.count),
	};
	vector_resize(&builder.links, 2);
	add_rows(&builder);
	if (options->children || options->graphs)
		add_tree(&builder);
	for (size_t i = 0; i < table->entries.count; i++)
		table->entries.items[i].cells = table->cells.items + i * table->keys->count;
	vector_deinit(&builder.links);
	link_map_deinit(&builder.link_ids);
	id_map_deinit(&builder.entry_ids);
	free(builder.group_of_context);
	free(builder.site_of_function);
	free(builder.entry_of_row);
}

void table_deinit(struct table *table)
{
	vector_deinit(&table->entries);
	call_tree_deinit(&table->tree);
	vector_deinit(&table->places);
	free(table->graph_labels);
	vector_deinit(&table->cells);
	free(table->ends);
	free(table->visits);
}

static int compare_places(const void *context, u32 left, u32 right)
{
	const struct table *table = context;
	const struct profile *profile = table->profile;
	const struct location *a = &table->places.items[left], *b = &table->places.items[right];
	int order =
		strcmp(function_name(profile, a->function), function_name(profile, b->function));
	if (!order)
		order = strcmp(profile_text(profile, a->file), profile_text(profile, b->file));
	if (!order)
		order = COMPARE(a->line, b->line);
	return order ? order :
		       COMPARE(profile->functions.items[a->function].is_inlined,
			       profile->functions.items[b->function].is_inlined);
}

void table_graph(const struct table *table, const struct entry *entry, struct graph_options options,
		 struct graph *graph)
{
	options.heaviest_first = true;
	options.compare_labels = compare_places;
	options.context = table;
	options.relabel = table->graph_labels;
	call_graph_of_seeds(graph, &table->tree, &entry->seeds, &options);
}
