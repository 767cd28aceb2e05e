#include "pipeline/interner.h"

#include "base/text.h"
#include "object/image_release.h"
#include "profile/code_store.h"
#include "profile/verdict.h"

#define PREFETCH_DISTANCE 8

void interner_init(struct interner *interner, const struct source *source, struct image_set *images,
		   struct profile *profile, struct sink *sink)
{
	*interner = (struct interner){ .profile = profile, .sink = sink };
	frame_namer_init(&interner->namer, profile, images);
	bool is_first_input = !profile->events.count;
	vector_each(event, &source->events) {
		bool has_stacks =
			event->attr.sample_type & PERF_SAMPLE_CALLCHAIN && !sink->ignores_stacks;
		vector_push(&interner->events,
			    profile_add_event(profile, event, has_stacks, is_first_input));
	}
	vector_push(&interner->threads, 0);
}

void interner_deinit(struct interner *interner)
{
	frame_namer_deinit(&interner->namer);
	vector_deinit(&interner->events);
	vector_deinit(&interner->threads);
	id_map_deinit(&interner->copied_threads);
	frame_map_deinit(&interner->frames);
	id_map_deinit(&interner->stacks);
	vector_deinit(&interner->path);
	vector_deinit(&interner->samples);
}

/*
 * The profile's row for the model's `earlier`. For the row that is being added it is the thread's
 * copy from before a renewal, or else row 0, whose zeros profile_add_thread() takes for "itself".
 */
static struct thread earlier_thread(const struct interner *interner, const struct thread_row *row,
				    u32 earlier)
{
	const struct thread *threads = interner->profile->threads.items;
	if (earlier < interner->threads.count)
		return threads[interner->threads.items[earlier]];
	const u32 *copy = id_map_find(&interner->copied_threads,
				      thread_key(&(struct thread){ row->pid, row->tid }));
	return threads[copy && row->is_continued ? *copy : 0];
}

static void add_thread(struct interner *interner, const struct thread_row *row)
{
	struct profile *profile = interner->profile;
	AUTO_FREE char *unnamed = row->name ? NULL : text_format(":%d", row->tid);
	struct thread thread = {
		.pid = row->pid,
		.tid = row->tid,
		.name = string_pool_add(&profile->strings, row->name ? row->name : unnamed),
		.identity = earlier_thread(interner, row, row->identity).identity,
		.process = earlier_thread(interner, row, row->process).process,
	};
	if (row->container_id)
		thread.container =
			profile_add_container(profile, row->container_id, row->container_name);
	u32 id = profile_add_thread(profile, thread);
	vector_push(&interner->threads, id);
}

static u32 thread_of(struct interner *interner, const struct batch_sample *sample)
{
	struct profile *profile = interner->profile;
	u32 *id = &interner->threads.items[sample->row];
	if (UNLIKELY(sample->thread_name)) {
		struct thread thread = profile->threads.items[*id];
		if (!text_equal(profile_text(profile, thread.name), sample->thread_name)) {
			thread.name = string_pool_add(&profile->strings, sample->thread_name);
			*id = profile_add_thread(profile, thread);
		}
	}
	return *id;
}

static inline struct known_frame *intern_frame(struct interner *interner, struct raw_frame frame)
{
	struct known_frame *known = frame_map_insert(&interner->frames, frame, NULL);
	if (UNLIKELY(!known->id))
		known->id = frame_namer_add(&interner->namer, frame.image, frame.offset, frame.kind,
					    frame.is_return_address);
	return known;
}

static inline u32 intern_call(struct interner *interner, u32 parent, struct raw_frame frame)
{
	struct known_frame *known = intern_frame(interner, frame);
	if (!known->first_stack) {
		known->first_parent = parent;
		known->first_stack = profile_add_stack(interner->profile, parent, known->id);
	}
	if (known->first_parent == parent)
		return known->first_stack;
	return profile_intern_stack(interner->profile, &interner->stacks, parent, known->id);
}

/* Neighbouring samples mostly share their outer frames, which then need no lookup. */
static inline u32 intern_stack(struct interner *interner, const struct raw_frame *frames,
			       size_t count)
{
	vector_reserve(&interner->path, count);
	struct path_step *path = interner->path.items;
	size_t shared = MIN(count, interner->path.count);
	size_t depth = 0;
	while (depth < shared && equal_raw_frame(path[depth].frame, frames[count - 1 - depth]))
		depth++;
	u32 stack = depth ? path[depth - 1].stack : 0;
	for (; depth < count; depth++) {
		struct raw_frame frame = frames[count - 1 - depth];
		stack = intern_call(interner, stack, frame);
		path[depth] = (struct path_step){ frame, stack };
	}
	interner->path.count = count;
	return stack;
}

static const struct payload *intern_payload(struct interner *interner,
					    struct batch_payload *payload)
{
	for (size_t i = 0; i < payload->payload.branch_count; i++) {
		payload->branches[i].from_frame =
			intern_frame(interner, payload->branch_frames[2 * i])->id;
		payload->branches[i].to_frame =
			intern_frame(interner, payload->branch_frames[2 * i + 1])->id;
	}
	size_t known = interner->profile->frames.count;
	for (size_t i = 0; i < payload->code_frame_count; i++)
		if (payload->code_frames[i].kind == CODE_KERNEL)
			intern_frame(interner, payload->code_frames[i]);
	interner->has_new_code_frames |= interner->profile->frames.count > known;
	return &payload->payload;
}

static void intern_samples(struct interner *interner, struct batch *batch)
{
	vector_reserve(&interner->samples, batch->samples.count);
	struct sample *row = interner->samples.items;
	u32 start = 0;
	vector_each(sample, &batch->samples) {
		/* A leaf is the frame least likely to be in the processor's cache. */
		if (vector_last(&batch->samples) - sample > PREFETCH_DISTANCE)
			frame_map_prefetch(
				&interner->frames,
				batch->frames.items[sample[PREFETCH_DISTANCE].frames_end]);
		*row++ = (struct sample){
			.time = sample->time,
			.weight = sample->record.period,
			.thread = thread_of(interner, sample),
			.stack = intern_stack(interner, batch->frames.items + start,
					      sample->frames_end - start),
			.cpu = sample->cpu,
			.event = interner->events.items[sample->event],
			.payload =
				sample->payload ? intern_payload(interner, sample->payload) : NULL,
		};
		start = sample->frames_end;
	}
}

static struct error *deliver_task(struct interner *interner, struct task_event event)
{
	event.thread = interner->threads.items[event.thread];
	event.other_thread = interner->threads.items[event.other_thread];
	if (event.kind == RECORD_MAPPING)
		event.image = frame_namer_image(&interner->namer, event.image);
	if (event.kind == RECORD_LOST || event.kind == RECORD_THROTTLE)
		event.event = interner->events.items[event.event];
	return profile_deliver_task(interner->profile, interner->sink, &event);
}

/* The sink still has the old profile's open images, from which to keep its hottest code. */
static struct error *renew_profile(struct profile *profile, struct sink *sink)
{
	CLEANUP(profile_deinit) struct profile old;
	profile_renew(profile, &old);
	CLEANUP(profile_copier_deinit) struct profile_copier copier = { &old, profile };
	verdict_carry_over(&copier);
	struct error *error = sink->renewed(sink, &copier);
	if (profile->code)
		code_store_drop_bodies(profile->code);
	return error;
}

static struct error *start_afresh(struct interner *interner)
{
	frame_namer_run(&interner->namer);
	struct profile *profile = interner->profile;
	struct error *error = renew_profile(profile, interner->sink);
	struct interner fresh = { profile, interner->sink, .events = interner->events };
	frame_namer_init(&fresh.namer, profile, interner->namer.images);
	vector_push(&fresh.threads, 0);
	for (size_t id = 1; id < profile->threads.count; id++) {
		const struct thread *thread = &profile->threads.items[id];
		*id_map_insert(&fresh.copied_threads, thread_key(thread), NULL) = id;
	}
	interner->events = (u32_vector){ 0 };
	interner_deinit(interner);
	*interner = fresh;
	return error;
}

static void release_images(struct interner *interner, const u32_vector *images)
{
	AUTO_VECTOR VECTOR(bool) is_released = { 0 };
	vector_each(image, images)
		*vector_at(&is_released, *image) = true;
	AUTO_VECTOR raw_frames stale = { 0 };
	hash_map_each(entry, &interner->frames)
		if (entry->key.image < is_released.count && is_released.items[entry->key.image])
			vector_push(&stale, entry->key);
	vector_each(frame, &stale)
		frame_map_remove(&interner->frames, *frame);
	interner->path.count = 0;
	frame_namer_forget(&interner->namer, images);
	image_set_release(interner->namer.images, images);
}

struct error *interner_deliver(struct interner *interner, struct batch *batch)
{
	if (batch->starts_afresh)
		TRY(start_afresh(interner));
	if (batch->changes.unused_images.count)
		release_images(interner, &batch->changes.unused_images);
	vector_each(row, &batch->changes.rows)
		add_thread(interner, row);
	intern_samples(interner, batch);
	if (interner->sink->needs_names || interner->has_new_code_frames)
		frame_namer_run(&interner->namer);
	interner->has_new_code_frames = false;
	const struct sample *samples = interner->samples.items;
	size_t done = 0;
	vector_each(task, &batch->tasks) {
		TRY(profile_deliver(interner->profile, interner->sink, samples + done,
				    task->samples_before - done));
		done = task->samples_before;
		TRY(deliver_task(interner, task->event));
	}
	return profile_deliver(interner->profile, interner->sink, samples + done,
			       batch->samples.count - done);
}
