#include "format/export/sample_log.h"

#include "base/sort.h"

typedef VECTOR(struct keyed) keyed_vector;

static struct error *keep_samples(struct sink *sink, struct profile *profile,
				  const struct sample *samples, size_t count)
{
	struct sample_log *log = CONTAINER_OF(sink, struct sample_log, sink);
	for (size_t i = 0; i < count; i++) {
		struct sample kept = samples[i];
		kept.payload = NULL;
		if (log->counts_samples)
			kept.weight = sample_count(&kept);
		vector_push(&log->samples, kept);
	}
	return NULL;
}

void sample_log_init(struct sample_log *log, bool counts_samples)
{
	*log = (struct sample_log){ .sink.samples = keep_samples,
				    .counts_samples = counts_samples };
}

void sample_log_deinit(struct sample_log *log)
{
	vector_deinit(&log->samples);
}

bool sample_log_weighs_time(const struct sample_log *log, const struct profile *profile, u32 event)
{
	return !log->counts_samples && event < profile->events.count &&
	       event_counts_time(&profile->events.items[event]);
}

static u64 median_interval(const struct tracks *tracks)
{
	AUTO_VECTOR keyed_vector gaps = { 0 };
	vector_each(track, &tracks->list) {
		for (size_t i = 1; i < track->count; i++) {
			u64 gap = track->samples[i].time - track->samples[i - 1].time;
			if (gap)
				vector_push(&gaps, (struct keyed){ .key = gap });
		}
	}
	sort_keyed(gaps.items, gaps.count);
	return gaps.count ? gaps.items[gaps.count / 2].key : NS_PER_MS;
}

/* A process is called after its first thread, or after any other if that one has no samples. */
static void name_tracks(struct tracks *tracks, const struct profile *profile)
{
	CLEANUP(id_map_deinit) struct id_map names = { 0 };
	vector_each(track, &tracks->list) {
		const struct thread *thread = track->thread;
		u32 *name = id_map_insert(&names, thread->process, NULL);
		if (!*name || thread->pid == thread->tid)
			*name = thread->name;
	}
	vector_each(track, &tracks->list) {
		bool is_known = track->thread->identity;
		u32 process_name = *id_map_insert(&names, track->thread->process, NULL);
		track->name = is_known ? profile_text(profile, track->thread->name) : "all";
		track->process_name = is_known ? profile_text(profile, process_name) : "all";
	}
}

void tracks_init(struct tracks *tracks, const struct sample_log *log, const struct profile *profile)
{
	const struct sample *samples = log->samples.items;
	AUTO_VECTOR keyed_vector order = { 0 };
	for (size_t i = 0; i < log->samples.count; i++)
		if (samples[i].event == log->event)
			vector_push(&order, (struct keyed){ samples[i].time, i });
	sort_keyed(order.items, order.count);
	*tracks = (struct tracks){ .samples = NEW_ARRAY(struct sample, order.count),
				   .start = order.count ? order.items[0].key : 0 };
	vector_each(item, &order)
		item->key = profile->threads.items[samples[item->value].thread].identity;
	sort_keyed(order.items, order.count);

	for (size_t i = 0; i < order.count; i++) {
		tracks->samples[i] = samples[order.items[i].value];
		if (i == 0 || order.items[i].key != order.items[i - 1].key)
			vector_push(&tracks->list,
				    (struct track){ .samples = &tracks->samples[i] });
		struct track *track = vector_last(&tracks->list);
		track->thread = &profile->threads.items[tracks->samples[i].thread];
		track->count++;
	}
	name_tracks(tracks, profile);
	tracks->interval = median_interval(tracks);
}

void tracks_deinit(struct tracks *tracks)
{
	vector_deinit(&tracks->list);
	free(tracks->samples);
}

void stack_path(const struct profile *profile, u32 stack, u32_vector *path)
{
	path->count = 0;
	for (; stack; stack = profile->stacks.items[stack].parent) {
		const struct frame *frame = stack_frame(profile, stack);
		for (u32 i = 0; i < frame->location_count; i++)
			vector_push(path, frame->first_location + i);
	}
	for (size_t low = 0; low < path->count / 2; low++) {
		u32 *high = &path->items[path->count - 1 - low];
		u32 swapped = *high;
		*high = path->items[low];
		path->items[low] = swapped;
	}
}

u64 function_key(const struct profile *profile, u32 function)
{
	const struct function *row = &profile->functions.items[function];
	return pair_key(row->image, row->name);
}

const char *function_image_name(const struct profile *profile, u32 function)
{
	u32 image = profile->functions.items[function].image;
	return image ? profile_text(profile, profile->images.items[image].name) : "";
}
