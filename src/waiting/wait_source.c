/*
 * A wait that no switch sample caught is read from /proc. The thread may wake during the reading,
 * so the result stands in line until the kernel's records have caught up with it, and is kept only
 * if they show no switch since it began.
 */
#include "waiting/wait_source.h"

#include "base/clock.h"
#include "waiting/peek.h"
#include "waiting/thinning.h"

#define VISIT_INTERVAL (20 * NS_PER_MS)
/* Each visit reads at most this many stacks, and as many run delays. */
#define MOST_READINGS 64
/* Time for a wait's stack and run delay to come in, before its samples are given out. */
#define SETTLING_TIME (200 * NS_PER_MS)

struct reading {
	struct record record; /* its time is when the reading ended */
	u64 began;
};

struct wait_source {
	struct source source;
	struct source *sampler;
	const struct wait_plan *plan;
	struct watched_threads threads;
	struct pace pace;
	struct thinning thinning;
	struct peeker peeker;

	VECTOR(struct reading) readings;
	size_t readings_taken;
	struct block *lent; /* of the last reading that was given out */
	struct record next; /* the sampler's, held back behind earlier readings */
	bool has_next, has_marked_next;
	u64 last_visit;
	size_t first_to_visit;
};

/* While the shared event is on too, a thread with events of its own has each record twice. */
static bool is_repeat(const struct wait_source *waits, const struct watched_thread *thread,
		      const struct record *record)
{
	return waits->thinning.has_paused && thread->has_record &&
	       thread->is_out == record->context_switch.is_out;
}

static void note_switch(struct wait_source *waits, struct record *record)
{
	struct watched_thread *thread = watched_threads_insert(&waits->threads, record->tid, NULL);
	if (is_repeat(waits, thread, record)) {
		record->kind = RECORD_OTHER;
		return;
	}
	thread->has_record = true;
	thread->is_out = record->context_switch.is_out;
	thread->switches += thread->is_out && !waits->thinning.is_paused;
	if (thread->state == SEEN_BLOCKED && record->time > thread->since + LONG_WAIT)
		thread->last_long_wait = record->time;
	bool blocks = record->context_switch.is_out && !record->context_switch.is_preempted;
	thread->has_woken |= thread->state == SEEN_BLOCKED;
	thread->has_blocked |= blocks;
	thread->pid = record->pid;
	thread->state = blocks ? SEEN_BLOCKED : SEEN_RUNNABLE;
	thread->since = record->time;
	thread->has_stack = thread->next_has_stack;
	thread->next_has_stack = thread->was_peeked = false;
}

static void note_sample(struct wait_source *waits, const struct record *record, bool is_evidence)
{
	struct watched_thread *thread = watched_threads_find(&waits->threads, record->tid);
	if (thread && thread->state == OUT_OF_SIGHT)
		thread->since = record->time;
	else if (thread && is_evidence)
		thread->next_has_stack = true;
}

static void note_exit(struct wait_source *waits, const struct record *record)
{
	struct watched_thread *thread = watched_threads_find(&waits->threads, record->tid);
	if (thread)
		thinning_close_events(&waits->thinning, thread);
	watched_threads_remove(&waits->threads, record->tid);
}

static void note_record(struct wait_source *waits, struct record *record)
{
	bool is_evidence =
		record->kind == RECORD_SAMPLE && record->event >= waits->plan->first_switch_event;
	if (record->event >= waits->plan->record_event)
		record->event = waits->plan->event;
	if (is_evidence)
		record->sample.period = 0;
	if (record->kind == RECORD_SWITCH && record->context_switch.is_out &&
	    !waits->thinning.is_paused)
		pace_count_switch(&waits->pace, record->cpu);
	if (record->tid <= 0) {
		record->kind = is_evidence ? RECORD_OTHER : record->kind;
	} else if (record->kind == RECORD_SWITCH) {
		note_switch(waits, record);
	} else if (record->kind == RECORD_EXIT) {
		note_exit(waits, record);
	} else if (record->kind == RECORD_SAMPLE) {
		note_sample(waits, record, is_evidence);
	} else if ((record->kind == RECORD_COMM || record->kind == RECORD_FORK) &&
		   !watched_threads_find(&waits->threads, record->tid) &&
		   sampler_watches_thread(waits->sampler, record->tid)) {
		*watched_threads_insert(&waits->threads, record->tid, NULL) =
			(struct watched_thread){ record->pid, UNSEEN, record->time };
		thinning_note_thread(&waits->thinning, record->time);
	}
}

static void queue(struct wait_source *waits, struct reading reading)
{
	reading.record.time = clock_now();
	block_retain(reading.record.block);
	vector_push(&waits->readings, reading);
}

static struct reading begin_reading(const struct wait_source *waits, enum record_kind kind,
				    const struct watched_threads_entry *entry)
{
	return (struct reading){ { kind, waits->plan->event, .pid = entry->value.pid,
				   .tid = (s32)entry->key, .cpu = -1 },
				 clock_now() };
}

static void read_stack(struct wait_source *waits, struct watched_threads_entry *entry)
{
	struct reading reading = begin_reading(waits, RECORD_SAMPLE, entry);
	entry->value.was_peeked = true;
	entry->value.has_blocked = false;
	if (peek_stack(&waits->peeker, waits->plan->sees_kernel, &reading.record))
		queue(waits, reading);
}

static void queue_switch(struct wait_source *waits, struct reading reading, bool is_out)
{
	reading.record.context_switch.other_pid = reading.record.context_switch.other_tid = -1;
	reading.record.context_switch.is_out = is_out;
	reading.record.context_switch.is_preempted = !is_out;
	queue(waits, reading);
}

static void meet(struct wait_source *waits, struct watched_threads_entry *entry)
{
	struct reading reading = begin_reading(waits, RECORD_SWITCH, entry);
	entry->value.was_peeked = true;
	if (!peek_is_blocked(reading.record.pid, reading.record.tid))
		return;
	queue_switch(waits, reading, true);
	read_stack(waits, entry);
}

/* It has not got a CPU for a whole visit. If it is in a long wait, the end must not be missed. */
static void look_for(struct wait_source *waits, struct watched_threads_entry *entry)
{
	if (!peek_is_blocked(entry->value.pid, (int)entry->key))
		return;
	thinning_resume(&waits->thinning);
	meet(waits, entry);
}

static void read_run_delay(struct wait_source *waits, struct watched_threads_entry *entry)
{
	struct watched_thread *thread = &entry->value;
	struct reading reading = begin_reading(waits, RECORD_RUN_DELAY, entry);
	u64 turns_before = thread->turns;
	u64 time_before = thread->reading_time;
	thread->has_woken = false;
	thread->reading_time = reading.began;
	if (!peek_run_delay(thread->pid, reading.record.tid, &reading.record.nanoseconds,
			    &thread->turns))
		return;
	queue(waits, reading);
	if (thread->state == OUT_OF_SIGHT && thread->turns == turns_before)
		look_for(waits, entry);
	else if (thread->state == OUT_OF_SIGHT)
		thread->since = MAX(thread->since, time_before);
}

/* Without switch samples, a look at any thread that blocks is the only way to catch short waits. */
static bool wants_stack(const struct wait_source *waits, const struct watched_thread *thread)
{
	if (thread->state == SEEN_BLOCKED && !thread->has_stack && !thread->was_peeked)
		return true;
	return !waits->plan->sees_kernel && thread->has_blocked;
}

/* Each visit begins where the last ran out of readings, so that every thread gets its turn. */
static void visit_threads(struct wait_source *waits)
{
	size_t stacks = 0;
	size_t delays = 0;
	const size_t first = waits->first_to_visit;
	for (size_t i = 0; i < waits->threads.capacity; i++) {
		size_t slot = (first + i) % waits->threads.capacity;
		struct watched_threads_entry *entry = &waits->threads.entries[slot];
		if (!entry->tag)
			continue;
		if (stacks < MOST_READINGS && delays < MOST_READINGS)
			waits->first_to_visit = slot;
		if (entry->value.state == UNSEEN && !entry->value.was_peeked)
			meet(waits, entry);
		else if (wants_stack(waits, &entry->value) && stacks++ < MOST_READINGS)
			read_stack(waits, entry);
		if ((entry->value.has_woken || !entry->value.reading_time ||
		     entry->value.state == OUT_OF_SIGHT) &&
		    delays++ < MOST_READINGS)
			read_run_delay(waits, entry);
	}
}

static void keep_pace(struct wait_source *waits)
{
	size_t before = waits->pace.step;
	pace_review(&waits->pace, clock_now());
	if (waits->pace.step == before || !waits->plan->sees_kernel)
		return;
	sampler_enable_event(waits->sampler, waits->plan->first_switch_event + before, false);
	sampler_enable_event(waits->sampler, waits->plan->first_switch_event + waits->pace.step,
			     true);
}

static void thin_out(struct wait_source *waits)
{
	if (thinning_review(&waits->thinning, clock_now()))
		hash_map_each(entry, &waits->threads)
			if (entry->value.is_steady)
				queue_switch(waits, begin_reading(waits, RECORD_SWITCH, entry),
					     false);
}

/* False if the thread has run since the reading began, or has told of itself by now. */
static bool confirm(struct wait_source *waits, struct reading *reading)
{
	struct record *record = &reading->record;
	struct watched_thread *thread = watched_threads_find(&waits->threads, record->tid);
	if (!thread || record->kind == RECORD_RUN_DELAY)
		return thread != NULL;
	if (record->kind == RECORD_SWITCH && !record->context_switch.is_out) {
		thread->state = OUT_OF_SIGHT;
		thread->has_record = false;
		return true;
	}
	if (record->kind == RECORD_SWITCH) {
		if (thread->state != UNSEEN &&
		    (thread->state != OUT_OF_SIGHT || thread->since > reading->began))
			return false;
		thread->state = SEEN_BLOCKED;
		thread->has_stack = false;
		thread->since = record->time =
			MAX(thread->since, sampler_enabled_since(waits->sampler));
		return true;
	}
	if (thread->state != SEEN_BLOCKED || thread->since > reading->began || thread->has_stack)
		return false;
	thread->has_stack = true;
	return true;
}

static bool take_reading(struct wait_source *waits, u64 until, struct record *record)
{
	while (waits->readings_taken < waits->readings.count) {
		struct reading *reading = &waits->readings.items[waits->readings_taken];
		if (reading->record.time > until)
			return false;
		waits->readings_taken++;
		block_release(waits->lent);
		waits->lent = reading->record.block;
		if (confirm(waits, reading)) {
			*record = reading->record;
			return true;
		}
	}
	waits->readings.count = waits->readings_taken = 0;
	return false;
}

/* The sampler has nothing more up to `next.time`. True if the sink is to be told so. */
static bool pause_in_records(struct wait_source *waits)
{
	if (!sampler_enabled_since(waits->sampler))
		return false;
	if (waits->next.kind == RECORD_END)
		return true;
	if (!waits->thinning.is_paused)
		keep_pace(waits);
	u64 now = clock_now();
	bool is_due = now - waits->last_visit >= VISIT_INTERVAL && !waits->readings.count;
	if (is_due) {
		waits->last_visit = now;
		visit_threads(waits);
	}
	thin_out(waits);
	return is_due;
}

static void gather_facts(struct wait_source *waits)
{
	facts_add_all(&waits->source.facts, &waits->sampler->facts);
	if (waits->thinning.has_paused)
		facts_add(
			&waits->source.facts, FACT_ADVICE,
			"some threads switched so often that their short waits were sampled; --switch-events records each one");
	if (waits->peeker.was_denied)
		facts_add(
			&waits->source.facts, FACT_ADVICE,
			"some blocked threads could not be read, for want of the right to ptrace them: use sudo, or let sear start the program");
}

static struct error *next_record(struct source *source, struct record *record)
{
	struct wait_source *waits = CONTAINER_OF(source, struct wait_source, source);
	struct record *next = &waits->next;
	if (!waits->has_next)
		TRY(waits->sampler->next(waits->sampler, next));
	waits->has_next = true;
	if (waits->readings.count && take_reading(waits, next->time, record))
		return NULL;
	bool is_pause = next->kind == RECORD_IDLE || next->kind == RECORD_END;
	if (is_pause && !waits->has_marked_next && pause_in_records(waits)) {
		waits->has_marked_next = true;
		*record = (struct record){
			RECORD_MOMENT,
			.pid = -1,
			.tid = -1,
			.cpu = -1,
			.time = next->time,
			.nanoseconds = next->kind == RECORD_END ? 0 : SETTLING_TIME
		};
		return NULL;
	}
	waits->has_next = waits->has_marked_next = false;
	*record = *next;
	if (!is_pause)
		note_record(waits, record);
	else if (record->kind == RECORD_END)
		gather_facts(waits);
	return NULL;
}

static void destroy(struct source *source)
{
	struct wait_source *waits = CONTAINER_OF(source, struct wait_source, source);
	for (size_t i = waits->readings_taken; i < waits->readings.count; i++)
		block_release(waits->readings.items[i].record.block);
	block_release(waits->lent);
	vector_deinit(&waits->readings);
	hash_map_each(entry, &waits->threads)
		thinning_close_events(&waits->thinning, &entry->value);
	watched_threads_deinit(&waits->threads);
	pace_deinit(&waits->pace);
	peeker_deinit(&waits->peeker);
	event_list_deinit(&source->events);
	facts_deinit(&source->facts);
	free(waits);
}

struct source *wait_source_create(struct source *sampler, struct wait_plan *plan)
{
	struct wait_source *waits = NEW(struct wait_source);
	waits->sampler = sampler;
	waits->plan = plan;
	waits->thinning = (struct thinning){ sampler, plan, &waits->threads, &waits->pace };
	waits->source = (struct source){
		.arch = sampler->arch,
		.is_live = true,
		.asked_maps = sampler->asked_maps,
		.next = next_record,
		.destroy = destroy,
	};
	facts_add_all(&waits->source.facts, &sampler->facts);
	wait_plan_finish(plan, &sampler->events, &waits->source.events, &waits->source.facts);
	return &waits->source;
}
