#include "analysis/named_tree.h"

static u32 take_name(struct string_pool *names, struct output *name)
{
	u32 id = string_pool_add(names, output_contents(name));
	name->size = 0;
	return id;
}

void named_tree_init(struct call_tree *tree, struct string_pool *names, const struct namer *namer,
		     const struct profile *profile, const struct tally *tally, u32 event)
{
	AUTO_OUTPUT struct output name = OUTPUT_IN_MEMORY;
	AUTO_FREE u32 *of_function = NEW_ARRAY(u32, profile->functions.count);
	for (size_t i = 0; i < profile->functions.count; i++) {
		namer->function(namer, profile, i, &name);
		of_function[i] = take_name(names, &name);
	}
	AUTO_FREE u32 *of_location = NEW_ARRAY(u32, profile->locations.count);
	for (size_t i = 0; i < profile->locations.count; i++)
		of_location[i] = of_function[profile->locations.items[i].function];
	AUTO_FREE u32 *of_thread = NEW_ARRAY(u32, profile->threads.count);
	/* Folded text has no threads: its samples are in thread 0. */
	for (size_t i = 1; i < profile->threads.count; i++) {
		namer->thread(namer, profile, i, &name);
		of_thread[i] = take_name(names, &name);
	}

	AUTO_VECTOR call_paths paths = { 0 };
	vector_reserve(&paths, tally->rows.count);
	vector_each(row, &tally->rows) {
		const struct context *context = row_context(tally, row);
		if (context->event == event)
			vector_push(&paths, (struct call_path){ row->amount, row->stack,
								of_thread[context->thread] });
	}
	call_tree_init(tree, profile, of_location, &paths);
}
