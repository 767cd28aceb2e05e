/*
 * The live source works in rounds: wait for a ring or a timeout, copy every ring's records into
 * the order queue, and release those from before the round began, since no earlier one can follow.
 */
#include "os/sampler.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/file.h"
#include "event/decode.h"
#include "event/order.h"
#include "event/read_values.h"
#include "os/cpu_watch.h"
#include "os/outside_wakeups.h"
#include "os/perf_open.h"
#include "os/process_watch.h"
#include "os/sampler_events.h"
#include "os/snapshot.h"

/* Short, because a runtime's metadata can be read only while its process lives. */
#define ROUND_TIME (25 * NS_PER_MS)
/* A record gets its time a moment before it can be read. */
#define ORDER_SLACK NS_PER_MS
#define LIVENESS_INTERVAL (100 * NS_PER_MS)
#define CLOSING_INTERVAL (250 * NS_PER_MS)
#define LARGEST_RECORD (64 * KIB)

struct sampler {
	struct source source;
	struct resolved_target target;
	struct child *child;
	struct sampler_events opened;
	struct decoder decoder;
	struct opened_files files;
	struct opened_file *lent; /* with the last record */
	struct process_watch watch;
	struct cpu_watch cpus;
	struct outside_wakeups wakeups;
	void (*preview)(void *context, const struct source *source, const struct record *record);
	void *preview_context;

	struct snapshot snapshot;
	size_t snapshot_taken;
	struct order_queue queue;
	struct read_values group;
	struct block *block;
	struct arena path; /* of the last mapping */
	u64 earlier_newest[2];

	VECTOR(struct pollfd) waits;
	int stop_fd, child_fd;
	atomic_bool is_stopping;
	bool is_enabled, has_ended, is_idle;
	u64 delay, duration;
	u64 safe_time; /* all records up to it have been released */
	u64 enable_time, end_time, next_liveness_check, next_closing;
	u64 reported_lost, lost_side_band;
	_Alignas(8) u8 scratch[LARGEST_RECORD];
};

static struct sampler *sampler_of(struct source *source)
{
	return CONTAINER_OF(source, struct sampler, source);
}

static u8 *enqueue(struct sampler *sampler, u64 time, size_t size)
{
	u8 *room = block_append(&sampler->block, size);
	order_add(&sampler->queue, time, room, sampler->block);
	return room;
}

/* The ring has room for a whole copy in each sample; this leaves out the part that is not real. */
static void enqueue_compacted(struct sampler *sampler, const struct record *record)
{
	const struct sample_record *sample = &record->sample;
	size_t head = sample->stack - record->raw.data;
	size_t tail = head + load_u64(sample->stack - 8);
	u64 kept = MIN(align_up(sample->stack_size + 1, 8), tail - head);
	u16 size = head + kept + (record->raw.size - tail);
	u8 *copy = enqueue(sampler, record->time, size);
	memcpy(copy, record->raw.data, head + sample->stack_size);
	memset(copy + head + sample->stack_size, 0, kept - sample->stack_size);
	memcpy(copy + head + kept, record->raw.data + tail, record->raw.size - tail);
	memcpy(copy + offsetof(struct perf_event_header, size), &size, sizeof size);
	memcpy(copy + head - 8, &kept, sizeof kept);
}

/* Its file is opened now, and the pointer waits in the queue behind the record. */
static void enqueue_mapping(struct sampler *sampler, struct record *record)
{
	arena_clear(&sampler->path);
	record->mapping.path = opened_files_plain_path(record->mapping.path, &sampler->path);
	const void *file = opened_files_get(&sampler->files, record->tid, &record->mapping);
	u8 *copy = enqueue(sampler, record->time, record->raw.size + sizeof file);
	memcpy(copy, record->raw.data, record->raw.size);
	memcpy(copy + record->raw.size, &file, sizeof file);
}

static void preview(struct sampler *sampler, const struct record *record)
{
	if (sampler->preview)
		sampler->preview(sampler->preview_context, &sampler->source, record);
}

static void empty_ring(struct sampler *sampler, struct ring *ring, bool is_side_band)
{
	ring_begin(ring);
	for (struct bytes raw; (raw = ring_next(ring, sampler->scratch)).size; ring_commit(ring)) {
		struct record record;
		if (!decode_record(&sampler->decoder, raw, &record))
			continue;
		preview(sampler, &record);
		if (is_side_band)
			process_watch_preview(&sampler->watch, &record);
		if (record.kind == RECORD_SAMPLE && record.sample.stack)
			enqueue_compacted(sampler, &record);
		else if (record.kind == RECORD_MAPPING)
			enqueue_mapping(sampler, &record);
		else if (record.kind == RECORD_LOST && is_side_band)
			sampler->lost_side_band += record.lost.count;
		else
			memcpy(enqueue(sampler, record.time, raw.size), raw.data, raw.size);
	}
}

static void wait_for_records(struct sampler *sampler)
{
	u64 now = clock_now();
	u64 until = MIN(now + ROUND_TIME, sampler->end_time);
	if (!sampler->is_enabled)
		until = MIN(until, sampler->enable_time);
	struct timespec timeout = { .tv_nsec = until > now ? (long)(until - now) : 0 };
	ppoll(sampler->waits.items, sampler->waits.count, &timeout, NULL);
}

static bool should_end(struct sampler *sampler, u64 now)
{
	if (sampler->is_stopping || now >= sampler->end_time)
		return true;
	if (sampler->child->pid && child_poll(sampler->child))
		return true;
	if (sampler->target.is_command || now < sampler->next_liveness_check)
		return false;
	sampler->next_liveness_check = now + LIVENESS_INTERVAL;
	return !resolved_target_is_alive(&sampler->target);
}

static void attach_to_newcomers(struct sampler *sampler, u64 now)
{
	AUTO_VECTOR int_vector pids = { 0 };
	process_watch_find_newcomers(&sampler->watch, now, &pids);
	vector_each(pid, &pids)
		if (sampler_events_add_process(&sampler->opened, &sampler->target,
					       &sampler->decoder, *pid, sampler->is_enabled))
			process_watch_add(&sampler->watch, *pid);
}

static void follow_cpus(struct sampler *sampler, u64 now)
{
	AUTO_VECTOR int_vector cpus = { 0 };
	cpu_watch_look(&sampler->cpus, now, &cpus);
	vector_each(cpu, &cpus)
		if (!sampler_events_resume_cpu(&sampler->opened, &sampler->target,
					       &sampler->decoder, *cpu, sampler->is_enabled))
			facts_add(
				&sampler->source.facts, FACT_ADVICE,
				"CPU %d came online during the recording and was not sampled: begin with every CPU online",
				*cpu);
}

static void run_round(struct sampler *sampler)
{
	wait_for_records(sampler);
	u64 now = clock_now();
	if (!sampler->is_enabled && now >= sampler->enable_time) {
		sampler_events_control(&sampler->opened, PERF_EVENT_IOC_ENABLE);
		sampler->is_enabled = true;
		sampler->enable_time = now;
	}
	if (now >= sampler->next_closing) {
		opened_files_close_unheld(&sampler->files);
		sampler->next_closing = now + CLOSING_INTERVAL;
	}
	sampler->has_ended = should_end(sampler, now);
	if (sampler->has_ended) {
		sampler_events_control(&sampler->opened, PERF_EVENT_IOC_DISABLE);
	} else {
		attach_to_newcomers(sampler, now);
		follow_cpus(sampler, now);
	}
	vector_each(rings, &sampler->opened.rings)
		empty_ring(sampler, &rings->side_band, true);
	vector_each(rings, &sampler->opened.rings)
		empty_ring(sampler, &rings->samples, false);
	preview(sampler, &(struct record){ RECORD_IDLE, .time = now - ORDER_SLACK });
	/* In a time namespace sear's clock is not the records'; then their own times move it on. */
	u64 safe_time = MAX(now - ORDER_SLACK, sampler->earlier_newest[1]);
	sampler->earlier_newest[1] = sampler->earlier_newest[0];
	sampler->earlier_newest[0] =
		sampler->queue.newest - MIN(sampler->queue.newest, ORDER_SLACK);
	sampler->safe_time = sampler->has_ended ? MAX(now, sampler->queue.newest) : safe_time;
	order_release(&sampler->queue, sampler->has_ended ? UINT64_MAX : safe_time);
}

static void take_queued(struct sampler *sampler, const struct queued_record *queued,
			struct record *record)
{
	struct bytes raw = { queued->data,
			     load_u16(queued->data + offsetof(struct perf_event_header, size)) };
	decode_record(&sampler->decoder, raw, record);
	record->block = queued->block;
	if (record->kind == RECORD_SAMPLE &&
	    has_read_values(&sampler->source.events.items[record->event].attr)) {
		read_values_start(&sampler->group, &sampler->decoder, record);
		if (!read_values_next(&sampler->group, &sampler->decoder, record))
			record->kind = RECORD_OTHER;
	}
	if (record->kind == RECORD_LOST)
		sampler->reported_lost += record->lost.count;
	if (record->kind != RECORD_MAPPING)
		return;
	arena_clear(&sampler->path);
	record->mapping.path = opened_files_plain_path(record->mapping.path, &sampler->path);
	memcpy(&record->mapping.opened, raw.data + raw.size, sizeof(void *));
}

/* The kernel reports a loss with the next record that fits, so the last one has to be asked for. */
static void take_last(struct sampler *sampler, struct record *record)
{
	u64 lost = sampler_events_lost(&sampler->opened, &sampler->source.events);
	*record = (struct record){ RECORD_END, .pid = -1, .tid = -1, .cpu = -1,
				   .time = sampler->safe_time };
	if (lost > sampler->reported_lost) {
		record->kind = RECORD_LOST;
		record->lost.count = lost - sampler->reported_lost;
		sampler->reported_lost = lost;
	} else if (sampler->lost_side_band) {
		facts_add(
			&sampler->source.facts, FACT_ADVICE,
			"%" PRIu64
			" records of processes and mappings were lost, so some names are missing: raise -m",
			sampler->lost_side_band);
	}
}

static bool take_made_up(struct sampler *sampler, struct record *record)
{
	struct snapshot *snapshot = &sampler->snapshot;
	if (sampler->snapshot_taken < snapshot->records.count) {
		*record = snapshot->records.items[sampler->snapshot_taken++];
		return true;
	}
	if (sampler->snapshot_taken) {
		snapshot_deinit(snapshot);
		*snapshot = (struct snapshot){ 0 };
		sampler->snapshot_taken = 0;
	}
	return false;
}

/* If the watch has records that must come first, this one waits behind them. */
static void review(struct sampler *sampler, struct record *record)
{
	process_watch_review(&sampler->watch, record);
	if (LIKELY(!sampler->snapshot.records.count))
		return;
	vector_push(&sampler->snapshot.records, *record);
	take_made_up(sampler, record);
}

static void take_next(struct sampler *sampler, struct record *record)
{
	if (take_made_up(sampler, record))
		return;
	if (read_values_are_pending(&sampler->group) &&
	    read_values_next(&sampler->group, &sampler->decoder, record))
		return;
	if (sampler->is_idle)
		run_round(sampler);
	const struct queued_record *queued = order_take(&sampler->queue);
	sampler->is_idle = !queued && !sampler->has_ended;
	if (queued) {
		take_queued(sampler, queued, record);
		outside_wakeups_review(&sampler->wakeups, record);
		review(sampler, record);
	} else if (sampler->has_ended) {
		take_last(sampler, record);
	} else {
		record->kind = RECORD_IDLE;
		record->time = sampler->safe_time;
	}
}

static struct error *next_record(struct source *source, struct record *record)
{
	struct sampler *sampler = sampler_of(source);
	if (sampler->lent)
		sampler->lent->holders--;
	take_next(sampler, record);
	sampler->lent = record->kind == RECORD_MAPPING ? record->mapping.opened : NULL;
	return NULL;
}

static void destroy(struct source *source)
{
	struct sampler *sampler = sampler_of(source);
	sampler_events_close(&sampler->opened);
	close_indirect(&sampler->stop_fd);
	close_indirect(&sampler->child_fd);
	vector_deinit(&sampler->waits);
	order_deinit(&sampler->queue);
	read_values_deinit(&sampler->group);
	block_release(sampler->block);
	arena_deinit(&sampler->path);
	snapshot_deinit(&sampler->snapshot);
	cpu_watch_deinit(&sampler->cpus);
	outside_wakeups_deinit(&sampler->wakeups);
	process_watch_deinit(&sampler->watch);
	opened_files_deinit(&sampler->files);
	decoder_deinit(&sampler->decoder);
	resolved_target_deinit(&sampler->target);
	event_list_deinit(&source->events);
	facts_deinit(&source->facts);
	free(sampler);
}

static void wait_on(struct sampler *sampler, int fd)
{
	vector_push(&sampler->waits, (struct pollfd){ .fd = fd, .events = POLLIN });
}

static struct error *prepare(struct sampler *sampler, const struct sampler_options *options,
			     const struct target *target)
{
	struct source *source = &sampler->source;
	raise_descriptor_limit();
	/* Without either of these a round only takes longer to notice. */
	sampler->stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	sampler->child_fd =
		sampler->child->pid ? (int)syscall(SYS_pidfd_open, sampler->child->pid, 0) : -1;
	TRY(sampler_choose_default(&source->events));
	TRY(target_resolve(target, sampler->child->pid, &sampler->target));
	cpu_watch_init(&sampler->cpus);
	snapshot_machine(&source->facts);
	TRY(sampler_events_open(&sampler->opened, options, &sampler->target, !target->no_inherit,
				&source->events, &source->facts));
	decoder_init(&sampler->decoder, &source->events);
	outside_wakeups_init(&sampler->wakeups, &source->events);
	vector_each(scope, &sampler->target.scopes)
		if (!sampler->target.is_command)
			outside_wakeups_add_thread(&sampler->wakeups, scope->tid);
	wait_on(sampler, sampler->stop_fd);
	wait_on(sampler, sampler->child_fd);
	vector_each(rings, &sampler->opened.rings) {
		wait_on(sampler, rings->samples.fd);
		wait_on(sampler, rings->side_band.fd);
	}
	/* Side-band events are on already, so whatever changes from here on is recorded too. */
	if (!source->events.items[0].attr.exclude_kernel || source->events.count > 1)
		snapshot_kernel(&sampler->snapshot);
	sampler->watch =
		(struct process_watch){ &sampler->target, &sampler->files, &sampler->snapshot,
					options->more_sample_type & PERF_SAMPLE_ADDR };
	vector_each(pid, &sampler->target.processes)
		process_watch_add(&sampler->watch, *pid);
	return NULL;
}

struct error *sampler_create(const struct sampler_options *options, event_list *events,
			     const struct target *target, struct child *child,
			     struct source **source)
{
	struct sampler *sampler = NEW(struct sampler);
	sampler->source = (struct source){
		.events = *events,
		.arch = arch_of_host(),
		.is_live = true,
		.next = next_record,
		.destroy = destroy,
	};
	*events = (event_list){ 0 };
	sampler->child = child;
	sampler->preview = options->preview;
	sampler->preview_context = options->preview_context;
	sampler->delay = options->delay;
	sampler->duration = target->duration;
	struct error *error = prepare(sampler, options, target);
	if (error)
		destroy(&sampler->source);
	else
		*source = &sampler->source;
	return error;
}

struct error *sampler_start(struct source *source)
{
	struct sampler *sampler = sampler_of(source);
	sampler->is_enabled = !sampler->delay;
	if (sampler->is_enabled && !sampler->target.is_command)
		sampler_events_control(&sampler->opened, PERF_EVENT_IOC_ENABLE);
	sampler->enable_time = clock_now() + sampler->delay;
	sampler->end_time =
		sampler->duration ? sampler->enable_time + sampler->duration : UINT64_MAX;
	return sampler->child->pid ? child_start(sampler->child) : NULL;
}

void sampler_enable_event(struct source *source, size_t event, bool is_on)
{
	struct sampler *sampler = sampler_of(source);
	vector_each(opened, &sampler->opened.sampling)
		if (opened->event == event && !sampler->has_ended)
			ioctl(opened->fd, is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
			      0);
}

int sampler_record_switches(struct source *source, int pid, int tid, int_vector *fds)
{
	struct event event = { .name = "dummy", .attr = ring_base_attr() };
	event.attr.context_switch = true;
	event.attr.disabled = false;
	vector_each(rings, &sampler_of(source)->opened.rings) {
		AUTO_CLOSE int fd =
			perf_open(&event, &(struct scope){ pid, tid, -1 }, rings->cpu, -1);
		if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, rings->samples.fd) < 0)
			return errno;
		vector_push(fds, file_take(&fd));
	}
	return 0;
}

u64 sampler_enabled_since(struct source *source)
{
	return sampler_of(source)->is_enabled ? sampler_of(source)->enable_time : 0;
}

bool sampler_watches_thread(struct source *source, int tid)
{
	const struct resolved_target *target = &sampler_of(source)->target;
	if (target->is_per_cpu ||
	    (source->events.items[0].attr.inherit && !target->has_single_threads))
		return true;
	vector_each(scope, &target->scopes)
		if (scope->tid == tid)
			return true;
	return false;
}

void sampler_stop(struct source *source)
{
	struct sampler *sampler = sampler_of(source);
	int saved = errno;
	sampler->is_stopping = true;
	eventfd_write(sampler->stop_fd, 1);
	errno = saved;
}
