/*
 *   feeder (one thread)          workers              the caller's thread
 *   source -> model -> batch --> unwind, any order --> intern, name, sink, in batch order
 *
 * Batches wait in one list, oldest first. Ids are given only in the last stage, so the output is
 * the same at any thread count.
 *
 * A file's feeder waits when the list is long. A live one must keep emptying the kernel's rings, so
 * it drops samples instead, and counts them. Only if the records that it cannot drop pile up too
 * does it wait; the kernel then does the dropping and the counting.
 */
#include "pipeline/pipeline.h"

#include "base/clock.h"
#include "base/threads.h"
#include "object/image_body.h"
#include "object/image_release.h"
#include "pipeline/interner.h"
#include "pipeline/leaf_merger.h"
#include "pipeline/sweeper.h"
#include "profile/code_store.h"
#include "runtime/runtimes.h"

#define BATCH_RECORDS 1024
#define BATCH_BLOCKS 8
#define FILE_BATCHES_PER_WORKER 8
#define LIVE_MOST_BATCH_BYTES (128 * MIB)
#define LIVE_MOST_SPARES 32
#define LIVE_MOST_WAITING_BYTES (256 * MIB)
#define LIVE_MOST_WORKERS 4
#define TICK_INTERVAL (100 * NS_PER_MS)

struct pipeline {
	struct source *source;
	struct sink *sink;
	struct image_set *images;
	struct model *model;
	struct sweeper sweeper;
	runtime_list runtimes;
	VECTOR(struct code_fields) code_fields; /* by event */
	unsigned worker_count;

	pthread_mutex_t lock; /* for what follows */
	pthread_cond_t has_room, has_work, has_result;
	struct batch *oldest, *newest, *next_to_unwind, *spares;
	size_t waiting_batches, spare_count;
	atomic_size_t waiting_bytes;
	bool source_ended;
	struct error *source_error;
	atomic_bool is_cancelled, wants_renewal;
	_Atomic(u64) named_until; /* for the runtimes */
};

static bool is_full(const struct pipeline *pipeline)
{
	if (pipeline->source->is_live)
		return pipeline->waiting_bytes > LIVE_MOST_BATCH_BYTES + LIVE_MOST_BATCH_BYTES / 4;
	return pipeline->waiting_batches >=
	       (size_t)FILE_BATCHES_PER_WORKER * pipeline->worker_count;
}

static void count_bytes(struct pipeline *pipeline, struct batch *batch)
{
	size_t bytes = batch_bytes(batch);
	pipeline->waiting_bytes += bytes - batch->counted_bytes;
	batch->counted_bytes = bytes;
}

static struct batch *take_empty_batch(struct pipeline *pipeline)
{
	HOLD_LOCK(&pipeline->lock);
	while (is_full(pipeline) && !pipeline->is_cancelled)
		pthread_cond_wait(&pipeline->has_room, &pipeline->lock);
	struct batch *batch = pipeline->spares;
	if (!batch)
		return batch_create();
	pipeline->spares = batch->next;
	pipeline->spare_count--;
	batch->next = NULL;
	return batch;
}

static void submit(struct pipeline *pipeline, struct batch *batch)
{
	HOLD_LOCK(&pipeline->lock);
	*(pipeline->oldest ? &pipeline->newest->next : &pipeline->oldest) = batch;
	pipeline->newest = batch;
	if (!pipeline->next_to_unwind)
		pipeline->next_to_unwind = batch;
	pipeline->waiting_batches++;
	batch->submitted_at = clock_now();
	batch->image_generation = image_set_generation(pipeline->images);
	count_bytes(pipeline, batch);
	pthread_cond_signal(&pipeline->has_work);
}

static void add_record(struct pipeline *pipeline, struct batch *batch, const struct record *record)
{
	struct model_effect effect = model_apply(pipeline->model, record, &batch->changes);
	batch_add(batch, record, &effect);
	if (record->kind == RECORD_SAMPLE)
		return;
	vector_each(runtime, &pipeline->runtimes) {
		struct stepper *stepper = (*runtime)->observe(*runtime, record, effect.image);
		if (stepper)
			model_attach(pipeline->model, record, &stepper->attachment,
				     &batch->changes);
	}
}

static bool is_overloaded(const struct pipeline *pipeline)
{
	return pipeline->source->is_live && (pipeline->waiting_bytes > LIVE_MOST_BATCH_BYTES ||
					     block_bytes_in_use() > LIVE_MOST_WAITING_BYTES);
}

/* Adds to the last record, if that is a loss of the same event. */
static void count_dropped(struct pipeline *pipeline, struct batch *batch,
			  const struct record *sample)
{
	struct task_event *last = batch->tasks.count ? &vector_last(&batch->tasks)->event : NULL;
	if (last && last->kind == RECORD_LOST && last->event == sample->event) {
		last->count++;
		return;
	}
	const struct record lost = { RECORD_LOST,    sample->event,	 .pid = -1,
				     .tid = -1,	     .cpu = sample->cpu, .time = sample->time,
				     .lost.count = 1 };
	add_record(pipeline, batch, &lost);
}

/* At a pause in live input. A batch that would only wait behind the others is filled further. */
static bool is_worth_sending(struct pipeline *pipeline, struct batch *batch)
{
	if (pipeline->is_cancelled || batch->starts_afresh || pipeline->wants_renewal)
		return true;
	if (batch->samples.count || batch->tasks.count)
		return batch->blocks.count || !is_overloaded(pipeline);
	return batch->changes.unused_images.count ||
	       sweeper_run(&pipeline->sweeper, &batch->changes);
}

/* Returns false at the end of the source. */
static bool fill(struct pipeline *pipeline, struct batch *batch, struct error **error)
{
	while (batch->samples.count + batch->tasks.count < BATCH_RECORDS &&
	       batch->blocks.count < BATCH_BLOCKS) {
		struct record record;
		*error = pipeline->source->next(pipeline->source, &record);
		if (*error || record.kind == RECORD_END)
			return false;
		if (record.kind == RECORD_IDLE && is_worth_sending(pipeline, batch))
			break;
		if (record.kind == RECORD_SAMPLE && is_overloaded(pipeline))
			count_dropped(pipeline, batch, &record);
		else if (record.kind < RECORD_OTHER)
			add_record(pipeline, batch, &record);
	}
	return !pipeline->is_cancelled;
}

static void end_source(struct pipeline *pipeline, struct error *error)
{
	HOLD_LOCK(&pipeline->lock);
	pipeline->source_ended = true;
	pipeline->source_error = error;
	pthread_cond_broadcast(&pipeline->has_work);
	pthread_cond_signal(&pipeline->has_result);
}

static void *run_feeder(void *argument)
{
	struct pipeline *pipeline = argument;
	struct error *error = NULL;
	for (bool has_more = true; has_more;) {
		struct batch *batch = take_empty_batch(pipeline);
		batch->starts_afresh = atomic_exchange(&pipeline->wants_renewal, false);
		if (batch->starts_afresh)
			model_forget_rows(pipeline->model);
		if (pipeline->source->is_live)
			sweeper_run(&pipeline->sweeper, &batch->changes);
		has_more = fill(pipeline, batch, &error);
		submit(pipeline, batch);
	}
	end_source(pipeline, error);
	return NULL;
}

/* Hands back `finished`, unless it is NULL. */
static struct batch *take_work(struct pipeline *pipeline, struct batch *finished)
{
	HOLD_LOCK(&pipeline->lock);
	if (finished) {
		finished->is_unwound = true;
		count_bytes(pipeline, finished);
		if (finished == pipeline->oldest && !pipeline->source->is_live)
			pthread_cond_signal(&pipeline->has_result);
	}
	while (!pipeline->next_to_unwind && !pipeline->source_ended)
		pthread_cond_wait(&pipeline->has_work, &pipeline->lock);
	struct batch *batch = pipeline->next_to_unwind;
	if (batch)
		pipeline->next_to_unwind = batch->next;
	else
		pthread_cond_signal(&pipeline->has_result);
	return batch;
}

static void *run_worker(void *argument)
{
	struct pipeline *pipeline = argument;
	struct unwinder unwinder = {
		.arch = pipeline->source->arch,
		.is_live = pipeline->source->is_live,
		.ignores_stacks = pipeline->sink->ignores_stacks,
		.merges_stray_callers = pipeline->sink->merges_stray_callers,
	};
	/* Live input is slow enough without, and its images' ids are reused. */
	AUTO_FREE struct leaf_merger *merger =
		pipeline->sink->ignores_addresses && !pipeline->source->is_live ?
			leaf_merger_create(pipeline->images) :
			NULL;
	unsigned generation = 0;
	for (struct batch *batch = NULL; (batch = take_work(pipeline, batch));) {
		/* This empties its caches, which go by the images' ids. */
		if (batch->image_generation != generation)
			unwinder_deinit(&unwinder);
		generation = batch->image_generation;
		if (pipeline->is_cancelled)
			continue;
		batch_unwind(batch, &unwinder, &pipeline->source->events,
			     pipeline->code_fields.items);
		if (merger)
			leaf_merger_run(merger, batch);
	}
	unwinder_deinit(&unwinder);
	return NULL;
}

/*
 * The oldest batch once it is unwound. NULL at the end, which sets `*has_ended`, or at the deadline
 * of live input, whose results are fetched once a tick to spare the target's CPUs the wake-ups.
 */
static struct batch *take_result(struct pipeline *pipeline, u64 deadline, bool *has_ended)
{
	HOLD_LOCK(&pipeline->lock);
	const struct timespec until = { (time_t)(deadline / NS_PER_SECOND),
					(long)(deadline % NS_PER_SECOND) };
	for (bool is_late = false; !pipeline->oldest || !pipeline->oldest->is_unwound;) {
		*has_ended = !pipeline->oldest && pipeline->source_ended;
		if (*has_ended || is_late)
			return NULL;
		if (pipeline->source->is_live)
			is_late = pthread_cond_timedwait(&pipeline->has_result, &pipeline->lock,
							 &until);
		else
			pthread_cond_wait(&pipeline->has_result, &pipeline->lock);
	}
	struct batch *batch = pipeline->oldest;
	pipeline->oldest = batch->next;
	return batch;
}

static void recycle(struct pipeline *pipeline, struct batch *batch)
{
	pipeline->waiting_bytes -= batch->counted_bytes;
	batch_clear(batch);
	HOLD_LOCK(&pipeline->lock);
	if (pipeline->source->is_live && pipeline->spare_count == LIVE_MOST_SPARES) {
		batch_destroy(batch);
	} else {
		batch->next = pipeline->spares;
		pipeline->spares = batch;
		pipeline->spare_count++;
	}
	/* Waking the feeder for several batches at once spares most of the switches. */
	if (--pipeline->waiting_batches <=
	    (size_t)FILE_BATCHES_PER_WORKER * pipeline->worker_count / 2)
		pthread_cond_signal(&pipeline->has_room);
}

static struct error *tick(struct interner *interner)
{
	frame_namer_run(&interner->namer);
	struct sink *sink = interner->sink;
	return sink->tick ? sink->tick(sink, interner->profile) : NULL;
}

/* After a failure it still takes every batch, so that the other threads can finish. */
static struct error *drain(struct pipeline *pipeline, struct interner *interner)
{
	struct error *error = NULL;
	u64 next_tick = clock_now() + TICK_INTERVAL;
	u64 delivered_until = 0;
	for (bool has_ended = false; !has_ended;) {
		struct batch *batch = take_result(pipeline, next_tick, &has_ended);
		if (batch && !pipeline->is_cancelled)
			error = interner_deliver(interner, batch);
		if (batch) {
			delivered_until = batch->submitted_at;
			recycle(pipeline, batch);
		}
		/* Batches that are ready go first, unless they keep coming for another interval. */
		if (pipeline->source->is_live &&
		    clock_now() >= next_tick + (batch ? TICK_INTERVAL : 0)) {
			next_tick = clock_now() + TICK_INTERVAL;
			if (!error && !pipeline->is_cancelled) {
				error = tick(interner);
				pipeline->named_until = delivered_until;
			}
			if (pipeline->sink->wants_renewal)
				pipeline->wants_renewal = true;
			pipeline->sink->wants_renewal = false;
		}
		if (error || pipeline->sink->is_done)
			pipeline->is_cancelled = true;
	}
	return error;
}

static struct error *run_threads(struct pipeline *pipeline, struct interner *interner)
{
	AUTO_FREE pthread_t *threads = NEW_ARRAY(pthread_t, pipeline->worker_count + 1);
	size_t started = 0;
	struct error *error = NULL;
	for (; !error && started <= pipeline->worker_count; started += !error) {
		bool is_worker = started < pipeline->worker_count;
		error = thread_start(&threads[started], is_worker ? "sear-unwind" : "sear-read",
				     is_worker ? run_worker : run_feeder, pipeline);
	}
	if (error)
		end_source(pipeline, NULL);
	else
		error = drain(pipeline, interner);
	while (started)
		pthread_join(threads[--started], NULL);
	return error_first(error, pipeline->source_error);
}

static void init_conditions(struct pipeline *pipeline)
{
	pthread_condattr_t monotonic;
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&pipeline->has_room, NULL);
	pthread_cond_init(&pipeline->has_work, NULL);
	pthread_cond_init(&pipeline->has_result, &monotonic);
	pthread_condattr_destroy(&monotonic);
}

static void pipeline_deinit(struct pipeline *pipeline, fact_list *facts)
{
	while (pipeline->spares) {
		struct batch *batch = pipeline->spares;
		pipeline->spares = batch->next;
		batch_destroy(batch);
	}
	model_destroy(pipeline->model);
	vector_each(runtime, &pipeline->runtimes) {
		(*runtime)->advise(*runtime, facts);
		(*runtime)->destroy(*runtime);
	}
	vector_deinit(&pipeline->runtimes);
	vector_deinit(&pipeline->code_fields);
	image_set_destroy(pipeline->images);
	pthread_cond_destroy(&pipeline->has_room);
	pthread_cond_destroy(&pipeline->has_work);
	pthread_cond_destroy(&pipeline->has_result);
}

static bool has_monotonic_times(const struct source *source)
{
	const struct event *first = source->events.items;
	return source->events.count && first->attr.use_clockid &&
	       first->attr.clockid == CLOCK_MONOTONIC;
}

struct error *pipeline_run(struct source *source, const struct naming_options *naming,
			   struct profile *profile, struct sink *sink)
{
	struct pipeline pipeline = {
		.source = source,
		.sink = sink,
		.images = image_set_create(naming),
		.worker_count = thread_count(),
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	if (source->is_live)
		pipeline.worker_count = MIN(pipeline.worker_count, LIVE_MOST_WORKERS);
	vector_each(event, &source->events)
		vector_push(&pipeline.code_fields, code_fields_find(event));
	bool keeps_code = source->is_live && profile->code;
	if (keeps_code)
		image_set_keep_bodies(pipeline.images);
	init_conditions(&pipeline);
	pipeline.model = model_create(pipeline.images, source->is_live);
	pipeline.sweeper = (struct sweeper){ pipeline.model, pipeline.images };
	runtimes_create(&(struct runtime_context){ pipeline.images, naming, source->is_live,
						   has_monotonic_times(source), source->asked_maps,
						   &pipeline.named_until },
			&pipeline.runtimes);
	facts_add_all(&profile->facts, &source->facts);
	size_t known_facts = source->facts.count;

	struct interner interner;
	interner_init(&interner, source, pipeline.images, profile, sink);
	struct error *error = run_threads(&pipeline, &interner);
	frame_namer_run(&interner.namer);
	if (keeps_code && !error && !sink->is_done)
		code_store_keep_hottest(profile->code, profile, &profile->stack_samples);
	interner_deinit(&interner);
	for (; known_facts < source->facts.count; known_facts++) {
		const struct fact *fact = &source->facts.items[known_facts];
		facts_add(&profile->facts, fact->name, "%s", fact->value);
	}
	pipeline_deinit(&pipeline, &profile->facts);
	return error;
}
