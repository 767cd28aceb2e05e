#include "analysis/zoom.h"

#include "base/text.h"

const char *zoom_kind_name(enum zoom_kind kind)
{
	static const char *const names[] = { "thread", "process", "container", "library" };
	return names[kind];
}

void narrowing_deinit(struct narrowing *narrowing)
{
	vector_each(zoom, &narrowing->zooms)
		free(zoom->name);
	vector_deinit(&narrowing->zooms);
}

bool narrowing_is_empty(const struct narrowing *narrowing)
{
	return !narrowing->zooms.count && !narrowing->hides_kernel && !narrowing->hides_user;
}

static u32 container_name(const struct profile *profile, const struct thread *thread)
{
	const struct container *container = &profile->containers.items[thread->container];
	return container->name ? container->name : container->id;
}

static u32 library_name(const struct profile *profile, u32 function)
{
	return profile->images.items[profile->functions.items[function].image].name;
}

static const char *shown_name(const struct profile *profile, u32 name)
{
	return name ? profile_text(profile, name) : "[host]";
}

static bool shows_thread(const struct narrowing *narrowing, const struct profile *profile,
			 const struct thread *thread)
{
	vector_each(zoom, &narrowing->zooms)
		if ((zoom->kind == ZOOM_THREAD && zoom->number != thread->tid) ||
		    (zoom->kind == ZOOM_PROCESS && zoom->number != thread->pid) ||
		    (zoom->kind == ZOOM_CONTAINER &&
		     !text_equal(zoom->name, shown_name(profile, container_name(profile, thread)))))
			return false;
	return true;
}

bool narrowing_shows_function(const struct narrowing *narrowing, const struct profile *profile,
			      u32 function)
{
	vector_each(zoom, &narrowing->zooms)
		if (zoom->kind == ZOOM_LIBRARY &&
		    !text_equal(zoom->name, profile_text(profile, library_name(profile, function))))
			return false;
	bool is_kernel = profile->functions.items[function].kind == CODE_KERNEL;
	return !(is_kernel ? narrowing->hides_kernel : narrowing->hides_user);
}

bool narrowing_apply(const struct narrowing *narrowing, bool by_code, const struct profile *profile,
		     const struct tally *from, u32 event, struct tally *to)
{
	bool has_tests = by_code && !narrowing_is_empty(narrowing);
	vector_each(zoom, &narrowing->zooms)
		has_tests |= zoom->kind != ZOOM_LIBRARY;
	if (!has_tests)
		return false;
	AUTO_FREE bool *contexts = NEW_ARRAY(bool, from->contexts.count + 1);
	for (size_t i = 0; i < from->contexts.count; i++)
		contexts[i] = from->contexts.items[i].event == event &&
			      shows_thread(narrowing, profile,
					   &profile->threads.items[from->contexts.items[i].thread]);
	AUTO_FREE bool *functions = NEW_ARRAY(bool, profile->functions.count);
	for (size_t i = 0; i < profile->functions.count; i++)
		functions[i] = !by_code || narrowing_shows_function(narrowing, profile, i);
	vector_each(row, &from->rows)
		if (contexts[row->context] &&
		    functions[frame_function(profile, stack_frame(profile, row->stack))])
			tally_add_row(to, *row_context(from, row), row->stack, row->amount);
	return true;
}

static int compare_offers(const void *left, const void *right)
{
	const struct zoom_offer *a = left, *b = right;
	if (a->weight != b->weight)
		return COMPARE(b->weight, a->weight);
	int order = strcmp(a->zoom.name, b->zoom.name);
	return order ? order : COMPARE(a->zoom.number, b->zoom.number);
}

void zoom_offers_find(zoom_offers *offers, enum zoom_kind kind, const struct profile *profile,
		      const struct tally *tally, u32 event, u32 function)
{
	CLEANUP(id_map_deinit) struct id_map known = { 0 };
	vector_each(row, &tally->rows) {
		const struct context *context = row_context(tally, row);
		if (context->event != event)
			continue;
		const struct thread *thread = &profile->threads.items[context->thread];
		u32 sampled = frame_function(profile, stack_frame(profile, row->stack));
		s32 number = kind == ZOOM_THREAD  ? thread->tid :
			     kind == ZOOM_PROCESS ? thread->pid :
						    0;
		u32 name = kind == ZOOM_LIBRARY	  ? library_name(profile, sampled) :
			   kind == ZOOM_CONTAINER ? container_name(profile, thread) :
						    thread->name;
		bool is_task = kind == ZOOM_THREAD || kind == ZOOM_PROCESS;
		u32 *index = id_map_insert(&known, is_task ? (u32)number : name, NULL);
		if (!*index) {
			vector_push(offers, (struct zoom_offer){
						    { kind, number,
						      text_copy(shown_name(profile, name)) } });
			*index = offers->count;
		}
		struct zoom_offer *offer = &offers->items[*index - 1];
		offer->weight += row->amount.weight;
		if (profile->functions.items[sampled].name == function)
			offer->function_weight += row->amount.weight;
	}
	vector_sort(offers, compare_offers);
}

void zoom_offers_deinit(zoom_offers *offers)
{
	vector_each(offer, offers)
		free(offer->zoom.name);
	vector_deinit(offers);
}
