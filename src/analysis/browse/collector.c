#include "analysis/browse/collector.h"

struct collected_event {
	stored_samples waiting; /* with the profile's ids, and its times */
	u32 series; /* plus 1 */
};

struct transfer {
	struct collector *collector;
	const struct profile *profile;
	struct store *store;
};

static struct error *collect(struct sink *sink, struct profile *profile,
			     const struct sample *samples, size_t count)
{
	struct collector *collector = CONTAINER_OF(sink, struct collector, sink);
	for (const struct sample *sample = samples; sample < samples + count; sample++) {
		stored_samples *waiting = &vector_at(&collector->events, sample->event)->waiting;
		vector_push(waiting,
			    (struct stored_sample){ sample->time, sample->weight, sample->stack,
						    sample->thread, sample->is_sum });
	}
	struct sink *states = state_log_sink(&collector->states, profile);
	return states ? states->samples(states, profile, samples, count) : NULL;
}

static struct error *collect_task_event(struct sink *sink, struct profile *profile,
					const struct task_event *event)
{
	struct sink *states =
		state_log_sink(&CONTAINER_OF(sink, struct collector, sink)->states, profile);
	return states ? states->task_event(states, profile, event) : NULL;
}

void collector_init(struct collector *collector)
{
	*collector = (struct collector){ .sink = { .samples = collect,
						   .task_event = collect_task_event } };
}

void collector_deinit(struct collector *collector)
{
	vector_each(event, &collector->events)
		vector_deinit(&event->waiting);
	vector_deinit(&collector->events);
	state_log_deinit(&collector->states);
	vector_deinit(&collector->stacks);
	vector_deinit(&collector->locations);
	vector_deinit(&collector->functions);
	vector_deinit(&collector->threads);
	vector_deinit(&collector->main_threads);
	vector_deinit(&collector->newest_rows);
	vector_deinit(&collector->unplaced);
}

static u32 transfer_function(const struct transfer *transfer, u32 id)
{
	u32 *known = &transfer->collector->functions.items[id];
	if (!*known) {
		const struct profile *profile = transfer->profile;
		const struct function *function = &profile->functions.items[id];
		const char *library =
			profile_text(profile, profile->images.items[function->image].name);
		*known = 1 + store_add_function(transfer->store, function_name(profile, id),
						function->kind == CODE_TRUNCATED ? "" : library,
						flame_kind_of(profile, id));
	}
	return *known - 1;
}

static u32 transfer_location(const struct transfer *transfer, u32 id)
{
	u32 *known = &transfer->collector->locations.items[id];
	if (!*known) {
		const struct location *location = &transfer->profile->locations.items[id];
		struct stored_line line = { .function =
						    transfer_function(transfer, location->function),
					    .number = location->line };
		line.file = store_add_text(transfer->store,
					   profile_text(transfer->profile, location->file));
		*known = 1 + store_add_line(transfer->store, line);
	}
	return *known - 1;
}

static u32 transfer_frame(const struct transfer *transfer, u32 parent, const struct frame *frame)
{
	const struct profile *profile = transfer->profile;
	for (u32 i = frame->location_count; i--;) {
		u32 location = frame->first_location + i;
		u32 function = profile->locations.items[location].function;
		if (!transfer->collector->hides_inlined ||
		    !profile->functions.items[function].is_inlined)
			parent = store_add_stack(transfer->store, parent,
						 transfer_location(transfer, location));
	}
	return parent;
}

static u32 transfer_stack(const struct transfer *transfer, u32 stack)
{
	u32 *known = transfer->collector->stacks.items;
	u32_vector *unplaced = &transfer->collector->unplaced;
	for (; stack && !known[stack]; stack = transfer->profile->stacks.items[stack].parent)
		vector_push(unplaced, stack);
	u32 stored = stack ? known[stack] - 1 : 0;
	while (unplaced->count) {
		stack = unplaced->items[--unplaced->count];
		stored = transfer_frame(transfer, stored, stack_frame(transfer->profile, stack));
		known[stack] = stored + 1;
	}
	return stored;
}

static u32 add_group(struct store *store, const char *name, s32 id)
{
	AUTO_FREE char *text = id > 0 ? text_format("%s %d", name, id) : text_copy(name);
	return store_add_function(store, *text ? text : "[unknown]", "", FLAME_THREAD);
}

static u32 add_thread(const struct transfer *transfer, u32 id)
{
	const struct profile *profile = transfer->profile;
	const struct thread *thread = &profile->threads.items[id];
	const struct container *container = &profile->containers.items[thread->container];
	const char *name = profile_text(profile, thread->name);
	u32 main_thread = transfer->collector->main_threads.items[id];
	const char *process = profile_text(profile, profile->threads.items[main_thread].name);
	const char *place =
		profile_text(profile, container->name ? container->name : container->id);
	struct store *store = transfer->store;
	struct stored_thread stored = { thread->pid, thread->tid };
	stored.groups[GROUP_NAME] = add_group(store, name, 0);
	stored.groups[GROUP_THREAD] = add_group(store, name, thread->tid);
	stored.groups[GROUP_PROCESS] = add_group(store, process, thread->pid);
	stored.groups[GROUP_CONTAINER] = add_group(store, *place ? place : "[host]", 0);
	vector_push(&store->threads, stored);
	return store->threads.count - 1;
}

static u32 transfer_thread(const struct transfer *transfer, u32 id)
{
	u32 *known = &transfer->collector->threads.items[id];
	if (!*known)
		*known = 1 + add_thread(transfer, id);
	return *known - 1;
}

static void follow_tables(struct collector *collector, const struct profile *profile)
{
	vector_resize(&collector->stacks, profile->stacks.count);
	vector_resize(&collector->locations, profile->locations.count);
	vector_resize(&collector->functions, profile->functions.count);
	vector_resize(&collector->threads, profile->threads.count);
	vector_resize(&collector->newest_rows, profile->threads.count);
	for (u32 id = collector->main_threads.count; id < profile->threads.count; id++) {
		const struct thread *thread = &profile->threads.items[id];
		collector->newest_rows.items[thread->identity] = id;
		u32 main_thread = collector->newest_rows.items[thread->process];
		vector_push(&collector->main_threads, main_thread ? main_thread : id);
	}
}

static struct series *series_of(const struct transfer *transfer, size_t event)
{
	struct store *store = transfer->store;
	u32 *known = &transfer->collector->events.items[event].series;
	if (!*known) {
		const struct event *described = &transfer->profile->events.items[event];
		vector_push(&store->series, (struct series){ transfer->collector->recording,
							     store_add_text(store, described->name),
							     event_counts_time(described) });
		*known = store->series.count;
	}
	return &store->series.items[*known - 1];
}

static int compare_times(const void *a, const void *b)
{
	return COMPARE(((const struct stored_sample *)a)->time,
		       ((const struct stored_sample *)b)->time);
}

/* Leaves `more` empty. */
static void append_samples(stored_samples *samples, stored_samples *more)
{
	if (samples->count) {
		vector_each(sample, more)
			vector_push(samples, *sample);
		more->count = 0;
		return;
	}
	vector_deinit(samples);
	*samples = *more;
	*more = (stored_samples){ 0 };
}

static void transfer_samples(const struct transfer *transfer, stored_samples *waiting,
			     stored_samples *samples)
{
	u64 start = transfer->collector->start_time, most = transfer->collector->most_samples;
	u64 previous = samples->count ? vector_last(samples)->time : 0;
	u64 earliest = UINT64_MAX;
	bool is_in_order = true;
	vector_each(sample, waiting) {
		sample->time = (MAX(sample->time, start) - start) / NS_PER_US;
		sample->stack = transfer_stack(transfer, sample->stack);
		sample->thread = transfer_thread(transfer, sample->thread);
		is_in_order &= sample->time >= previous;
		previous = sample->time;
		earliest = MIN(earliest, sample->time);
	}
	size_t settled = series_seek(&(struct series){ .samples = *samples }, earliest);
	append_samples(samples, waiting);
	if (!is_in_order)
		qsort(samples->items + settled, samples->count - settled, sizeof *samples->items,
		      compare_times);
	if (most && samples->count > most) {
		/* An eighth goes at once, so that the rest is seldom moved. */
		size_t kept = most - most / 8;
		memmove(samples->items, samples->items + samples->count - kept,
			kept * sizeof *samples->items);
		samples->count = kept;
	}
}

void collector_begin(struct collector *collector, struct store *store, const char *name)
{
	collector->recording = store->recording_count++;
	store->recordings[collector->recording].name = store_add_text(store, name);
}

void collector_flush(struct collector *collector, const struct profile *profile,
		     struct store *store)
{
	struct transfer transfer = { collector, profile, store };
	struct stored_recording *recording = &store->recordings[collector->recording];
	follow_tables(collector, profile);
	if (!collector->start_time)
		collector->start_time = profile->first_time;
	if (collector->recording == 0)
		state_log_flush(&collector->states, collector->start_time, collector->most_samples,
				&store->changes);
	for (size_t i = 0; i < collector->events.count; i++) {
		stored_samples *waiting = &collector->events.items[i].waiting;
		if (!waiting->count)
			continue;
		stored_samples *samples = &series_of(&transfer, i)->samples;
		transfer_samples(&transfer, waiting, samples);
		u64 end = vector_last(samples)->time + 1;
		if (collector->start_time)
			recording->duration = MAX(recording->duration, end);
		store->version++;
	}
}

void collector_describe(const struct collector *collector, const struct profile *profile,
			struct store *store)
{
	struct stored_recording *recording = &store->recordings[collector->recording];
	verdict_deinit(&recording->verdict);
	verdict_init(&recording->verdict, profile);
	recording->is_text = profile->origin == ORIGIN_SCRIPT || profile->origin == ORIGIN_FOLDED;
	facts_add_all(&recording->facts, &profile->facts);
}

void collector_finish(struct collector *collector, const struct profile *profile,
		      struct store *store, const char *name)
{
	collector_begin(collector, store, name);
	collector_flush(collector, profile, store);
	collector_describe(collector, profile, store);
}
