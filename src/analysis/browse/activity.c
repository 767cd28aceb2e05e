#include "analysis/browse/activity.h"

/* `track_of` is by thread, or NULL to count all in the first track. */
static void count_samples(struct activity *activity, const struct selection *selection,
			  struct cells cells, const struct search *search, const u32 *track_of)
{
	vector_each(track, &activity->tracks) {
		track->counts = NEW_ARRAY(u32, cells.count);
		track->matches = search->stacks ? NEW_ARRAY(u32, cells.count) : NULL;
	}
	size_t cell = 0;
	u64 cell_end = selection->from + cells.step;
	selection_each(at, selection) {
		const struct stored_sample *sample = &selection->series->samples.items[at];
		for (; sample->time >= cell_end; cell_end += cells.step)
			cell++;
		u32 index = track_of ? track_of[sample->thread] : 0;
		if (index >= activity->tracks.count)
			continue;
		struct track *track = &activity->tracks.items[index];
		track->counts[cell]++;
		if (track->matches)
			track->matches[cell] += search->stacks[sample->stack];
	}
}

void activity_of_all(struct activity *activity, struct selection selection, struct cells cells,
		     const struct search *search)
{
	*activity = (struct activity){ 0 };
	vector_resize(&activity->tracks, 1);
	selection.to = selection.from + cells.step * cells.count;
	count_samples(activity, &selection, cells, search, NULL);
}

static int compare_tracks(const void *first, const void *second)
{
	const struct track *a = first, *b = second;
	return a->samples != b->samples ? COMPARE(b->samples, a->samples) :
					  COMPARE(a->thread, b->thread);
}

static void find_tracks(struct activity *activity, const struct store *store,
			const struct selection *selection)
{
	AUTO_FREE u64 *samples = NEW_ARRAY(u64, store->threads.count);
	selection_each(at, selection) {
		samples[selection->series->samples.items[at].thread]++;
	}
	CLEANUP(id_map_deinit) struct id_map by_tid = { 0 };
	for (size_t thread = 0; thread < store->threads.count; thread++) {
		if (!samples[thread])
			continue;
		bool is_new;
		u32 *index = id_map_insert(&by_tid, store->threads.items[thread].tid, &is_new);
		if (is_new)
			*index = activity->tracks.count;
		struct track *track = vector_at(&activity->tracks, *index);
		track->thread = thread;
		track->samples += samples[thread];
	}
	vector_sort(&activity->tracks, compare_tracks);
}

static void count_states(struct activity *activity, const struct store *store, u64 from,
			 struct cells cells)
{
	AUTO_VECTOR VECTOR(struct state_track) tracks = { 0 };
	vector_each(track, &activity->tracks) {
		track->states = NEW_ARRAY(u32, SHOWN_STATES * cells.count);
		vector_push(&tracks, (struct state_track){ store->threads.items[track->thread].tid,
							   track->states });
	}
	states_count(&store->changes, from, cells.step, cells.count, store->recordings[0].duration,
		     tracks.items, tracks.count);
}

void activity_by_thread(struct activity *activity, const struct store *store,
			struct selection selection, struct cells cells, const struct search *search,
			size_t most_tracks)
{
	*activity = (struct activity){ 0 };
	selection.to = selection.from + cells.step * cells.count;
	find_tracks(activity, store, &selection);
	activity->left_out = activity->tracks.count - MIN(activity->tracks.count, most_tracks);
	activity->tracks.count -= activity->left_out;

	CLEANUP(id_map_deinit) struct id_map by_tid = { 0 };
	for (size_t i = 0; i < activity->tracks.count; i++)
		*id_map_insert(&by_tid, store->threads.items[activity->tracks.items[i].thread].tid,
			       NULL) = i;
	AUTO_FREE u32 *track_of = NEW_ARRAY(u32, store->threads.count);
	for (size_t thread = 0; thread < store->threads.count; thread++) {
		const u32 *index = id_map_find(&by_tid, store->threads.items[thread].tid);
		track_of[thread] = index ? *index : UINT32_MAX;
	}
	count_samples(activity, &selection, cells, search, track_of);
	if (store->changes.count)
		count_states(activity, store, selection.from, cells);
}

void activity_deinit(struct activity *activity)
{
	vector_each(track, &activity->tracks) {
		free(track->counts);
		free(track->matches);
		free(track->states);
	}
	vector_deinit(&activity->tracks);
}
