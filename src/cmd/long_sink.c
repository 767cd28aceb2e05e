#include "cmd/long_sink.h"

#include <malloc.h>
#include <unistd.h>

#include "base/clock.h"
#include "profile/code_store.h"
#include "profile/copier.h"

/* After a renewal the file gets its stacks a second time, so it should be rare. */
#define RENEWAL_BYTES (64 * MIB)
#define RENEWAL_THREADS 8192

static struct long_sink *long_sink_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct long_sink, sink);
}

static struct sink *next_of(struct long_sink *self)
{
	return recording_writer_sink(self->writer);
}

static struct error *take_samples(struct sink *sink, struct profile *profile,
				  const struct sample *samples, size_t count)
{
	struct long_sink *self = long_sink_of(sink);
	self->has_news = true;
	self->last_time = MAX(self->last_time, samples[count - 1].time);
	return next_of(self)->samples(next_of(self), profile, samples, count);
}

static struct error *take_task_event(struct sink *sink, struct profile *profile,
				     const struct task_event *event)
{
	struct long_sink *self = long_sink_of(sink);
	self->has_news = true;
	self->last_time = MAX(self->last_time, event->time);
	/* Every recording has a name or a mapping before its first file is written. */
	if (self->change_file && !profile->series)
		profile->series = hash_pair(clock_read(CLOCK_REALTIME), getpid()) | 1;
	living_tasks_note(&self->living, profile, event);
	return next_of(self)->task_event(next_of(self), profile, event);
}

static bool is_file_over(struct long_sink *self)
{
	return self->is_file_over && self->is_file_over(self);
}

static bool has_grown(const struct long_sink *self, const struct profile *profile)
{
	return profile_table_bytes(profile) > 2 * self->carried_bytes + RENEWAL_BYTES ||
	       profile->threads.count > 2 * self->carried_threads + RENEWAL_THREADS;
}

static struct error *tick(struct sink *sink, struct profile *profile)
{
	struct long_sink *self = long_sink_of(sink);
	/* The old tables have left holes all over the heap. */
	if (self->was_renewed)
		malloc_trim(0);
	self->was_renewed = false;
	TRY(next_of(self)->tick(next_of(self), profile));
	if (!self->is_renewing &&
	    (is_file_over(self) || (next_of(self)->renewed && has_grown(self, profile))))
		sink->wants_renewal = self->is_renewing = true;
	return NULL;
}

static struct error *renew(struct sink *sink, struct profile_copier *copier)
{
	struct long_sink *self = long_sink_of(sink);
	const struct profile *old = copier->from;
	struct profile *profile = copier->to;
	living_tasks_move(&self->living, copier);
	self->carried_bytes = profile_table_bytes(profile);
	self->carried_threads = profile->threads.count;
	self->is_renewing = false;
	self->was_renewed = true;
	if (old->code)
		code_store_keep_hottest(old->code, old, &old->stack_samples);
	if (!is_file_over(self))
		return next_of(self)->renewed(next_of(self), copier);
	TRY(self->change_file(self, old));
	self->has_news = false;
	profile->continued_threads = profile->threads.count - 1;
	facts_set_captured(&profile->facts);
	return living_tasks_restate(&self->living, self->last_time, profile, next_of(self));
}

void long_sink_init(struct long_sink *sink)
{
	sink->sink = (struct sink){ take_samples, take_task_event, tick,
				    .needs_names = next_of(sink)->needs_names, .renewed = renew };
	sink->living.follows_mappings = sink->change_file != NULL;
}

void long_sink_deinit(struct long_sink *sink)
{
	living_tasks_deinit(&sink->living);
}
