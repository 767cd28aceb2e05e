#include "os/sampler_events.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "os/late_close.h"
#include "os/outside_wakeups.h"
#include "os/perf_open.h"
#include "os/proc.h"
#include "os/ring_size.h"

#define FEWEST_COPIES_IN_RING 4
#define DESCRIPTORS_FOR_FILES 512

static void close_rings(struct sampler_events *opened)
{
	vector_each(rings, &opened->rings) {
		ring_close(&rings->samples);
		ring_close(&rings->side_band);
	}
	opened->rings.count = 0;
}

static int open_rings_of_size(struct sampler_events *opened, const int_vector *cpus, size_t size,
			      bool *lacks_memory)
{
	size_t side_band_size = ring_size_of_side_band(size);
	vector_each(cpu, cpus) {
		struct cpu_rings *rings = vector_at(&opened->rings, opened->rings.count);
		rings->cpu = *cpu;
		int code = ring_open(&rings->samples, *cpu, size, size / 3, lacks_memory);
		if (!code)
			code = ring_open(&rings->side_band, *cpu, side_band_size, 1, lacks_memory);
		if (code) {
			close_rings(opened);
			return code;
		}
	}
	return 0;
}

/* A copy that does not fit the ring would lose every sample. */
static void fit_copies(event_list *events, size_t ring_size, fact_list *facts)
{
	u32 most = MIN(ring_size / FEWEST_COPIES_IN_RING, LARGEST_STACK_COPY);
	vector_each(event, events) {
		if (event->attr.sample_stack_user <= most)
			continue;
		event->attr.sample_stack_user = most;
		facts_add(
			facts, FACT_ADVICE,
			"rings of %zu KB cut the stack copy to %u bytes: raise -m, or the locked memory limit (ulimit -l)",
			ring_size / KIB, most);
	}
}

static struct error *open_rings(struct sampler_events *opened,
				const struct sampler_options *options, const struct scope *blamed,
				const int_vector *cpus, event_list *events, fact_list *facts)
{
	u64 memory = (u64)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
	size_t wanted = options->ring_size ? ring_size_at_least(options->ring_size) :
					     ring_size_usual(events, cpus->count, memory);
	for (size_t size = wanted; size >= ring_size_at_least(0); size /= 2) {
		bool lacks_memory = false;
		int code = open_rings_of_size(opened, cpus, size, &lacks_memory);
		if (code && !lacks_memory)
			return perf_open_error(&events->items[0], blamed, cpus->items[0], code);
		if (code)
			continue;
		if (size < wanted && options->ring_size)
			warning("locked memory allows rings of %zu KB, not %zu KB; see ulimit -l",
				size / KIB, wanted / KIB);
		fit_copies(events, size, facts);
		return NULL;
	}
	return error_hint(
		error_new("cannot map the kernel's rings: no locked memory is left"),
		"end other profilers, raise ulimit -l, or: sudo sysctl kernel.perf_event_mlock_kb=4100");
}

static const struct scope whole_cpu = { -1, -1, -1 };

struct opening {
	struct sampler_events *opened;
	const struct resolved_target *target;
	event_list *events;
	struct event side_band;
	struct late_close late;
	struct error *skipped; /* why a thread was left out */
	const struct cpu_rings *only; /* NULL for every CPU */
};

/* -1 with errno on failure. */
static int open_into(struct event *event, const struct scope *scope, int cpu, int leader,
		     const struct ring *ring)
{
	AUTO_CLOSE int fd = perf_open(event, scope, cpu, leader);
	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) < 0)
		return -1;
	return file_take(&fd);
}

static struct error *open_side_band(struct opening *opening, const struct scope *scope)
{
	vector_each(rings, &opening->opened->rings) {
		if (opening->only && rings != opening->only)
			continue;
		int fd = open_into(&opening->side_band, scope, rings->cpu, -1, &rings->side_band);
		if (fd < 0)
			return perf_open_error(&opening->events->items[0], scope, rings->cpu,
					       errno);
		vector_push(&opening->opened->side_band,
			    (struct opened_event){ fd, 0, scope->tid < 0 ? rings->cpu : -1 });
	}
	return NULL;
}

static struct error *open_sampling(struct opening *opening, const struct scope *scope,
				   const struct cpu_rings *rings)
{
	int leader = -1;
	vector_each(event, opening->events) {
		if (!event->is_group_member)
			leader = -1;
		if (event->cpus.count && !int_vector_contains(&event->cpus, rings->cpu))
			continue;
		if (event_is_on_whole_cpus(event) != (scope == &whole_cpu))
			continue;
		if (!resolved_target_samples(opening->target, scope, event - opening->events->items,
					     opening->events->count))
			continue;
		int fd = open_into(event, scope, rings->cpu, leader, &rings->samples);
		if (fd < 0)
			return perf_open_error(event, scope, rings->cpu, errno);
		vector_push(&opening->opened->sampling,
			    (struct opened_event){ fd, event - opening->events->items,
						   scope->tid < 0 ? rings->cpu : -1 });
		late_close_offer(&opening->late, event, event - opening->events->items, fd);
		u64 id;
		if (ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0)
			vector_push(&event->ids, id);
		if (!event->is_group_member)
			leader = fd;
	}
	return NULL;
}

static struct error *open_scope(struct opening *opening, const struct scope *scope)
{
	if (!opening->opened->shares_side_band)
		TRY(open_side_band(opening, scope));
	vector_each(rings, &opening->opened->rings)
		if ((!opening->only || rings == opening->only) &&
		    int_vector_contains(&opening->target->cpus, rings->cpu))
			TRY(open_sampling(opening, scope, rings));
	return NULL;
}

static bool is_in_target(const struct resolved_target *target, int tid)
{
	vector_each(scope, &target->scopes)
		if (scope->tid == tid)
			return true;
	return false;
}

/* A library that another thread loads is the sampled thread's too. */
static void watch_other_threads(struct opening *opening, int pid)
{
	AUTO_VECTOR int_vector tids = { 0 };
	proc_list_threads(pid, &tids);
	vector_each(tid, &tids)
		if (!is_in_target(opening->target, *tid))
			error_destroy(open_side_band(opening, &(struct scope){ pid, *tid, -1 }));
}

/*
 * A thread that was born since the target was looked up has no event to inherit. Its process
 * is listed before any of its threads is opened, so that none gets two.
 */
static void open_newborn_threads(struct opening *opening)
{
	const struct resolved_target *target = opening->target;
	if (target->is_per_cpu || target->has_single_threads || target->groups.count)
		return;
	vector_each(pid, &target->processes) {
		AUTO_VECTOR int_vector tids = { 0 };
		proc_list_threads(*pid, &tids);
		vector_each(tid, &tids)
			if (*tid != *pid && !is_in_target(target, *tid))
				error_destroy(
					open_scope(opening, &(struct scope){ *pid, *tid, -1 }));
	}
}

static struct error *open_scopes(struct opening *opening)
{
	const struct resolved_target *target = opening->target;
	bool has_any = false;
	open_newborn_threads(opening);
	vector_each(scope, &target->scopes) {
		struct error *error = open_scope(opening, scope);
		has_any |= !error;
		bool is_denied = error && (error->code == EACCES || error->code == EPERM);
		if (error && error->code != ESRCH && !(is_denied && target->skips_denied))
			return error;
		opening->skipped = error_first(opening->skipped, error);
	}
	if (target->has_single_threads)
		vector_each(pid, &target->processes)
			watch_other_threads(opening, *pid);
	struct error *error = has_any ? NULL : opening->skipped;
	opening->skipped = has_any ? opening->skipped : NULL;
	return error;
}

static struct error *open_on_whole_cpus(struct opening *opening)
{
	vector_each(event, opening->events) {
		if (!event_is_on_whole_cpus(event))
			continue;
		/* No exec will turn it on. */
		event->attr.disabled &= !event->attr.enable_on_exec;
		event->attr.inherit = event->attr.enable_on_exec = false;
	}
	vector_each(rings, &opening->opened->rings)
		TRY(open_sampling(opening, &whole_cpu, rings));
	return NULL;
}

static void ask_for_side_band(struct perf_event_attr *attr, const event_list *events)
{
	attr->mmap = attr->mmap2 = attr->build_id = attr->ksymbol = true;
	attr->comm = attr->comm_exec = attr->task = true;
	attr->mmap_data = (events->items[0].attr.sample_type & PERF_SAMPLE_ADDR) != 0;
}

static struct event side_band_event(const struct resolved_target *target, const event_list *events)
{
	struct event event = { .name = "dummy", .attr = ring_base_attr() };
	struct perf_event_attr *attr = &event.attr;
	ask_for_side_band(attr, events);
	attr->inherit = events->items[0].attr.inherit;
	attr->disabled = attr->enable_on_exec = target->is_command;
	return event;
}

/* The first event can tell of mappings and forks only if it is on from the start, on every CPU. */
static bool must_share_side_band(const struct sampler_events *opened,
				 const struct sampler_options *options,
				 const struct resolved_target *target, const event_list *events)
{
	struct rlimit limit;
	u64 needed = (u64)target->scopes.count * opened->rings.count * (events->count + 1);
	return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
	       needed + DESCRIPTORS_FOR_FILES > limit.rlim_cur && target->scopes.count > 1 &&
	       !target->is_per_cpu && !options->delay && opened->first_held &&
	       target->cpus.count == opened->rings.count && !events->items[0].cpus.count &&
	       !event_is_on_whole_cpus(events->items);
}

struct error *sampler_events_open(struct sampler_events *opened,
				  const struct sampler_options *options,
				  const struct resolved_target *target, bool inherits,
				  event_list *events, fact_list *facts)
{
	TRY(sampler_configure(options, target, inherits, events));
	opened->first_held = events->count - options->held_events;
	for (size_t i = opened->first_held; i < events->count; i++)
		events->items[i].attr.enable_on_exec = false;
	/* Even with -C, a process may map its code on any CPU. */
	AUTO_VECTOR int_vector cpus = { 0 };
	proc_online_cpus(&cpus);
	/* The rings are sear's own, but the fix for their refusal must allow the target too. */
	struct scope blamed = target->is_per_cpu ? target->scopes.items[0] : SCOPE_OF_SELF;
	TRY(open_rings(opened, options, &blamed, &cpus, events, facts));
	opened->shares_side_band = must_share_side_band(opened, options, target, events);
	if (opened->shares_side_band)
		ask_for_side_band(&events->items[0].attr, events);
	bool wanted_kernel = !events->items[0].attr.exclude_kernel;
	struct opening opening = { opened, target, events, side_band_event(target, events) };
	struct error *error = open_scopes(&opening);
	if (!error)
		error = open_on_whole_cpus(&opening);
	error_destroy(opening.skipped);
	late_close_finish(&opening.late);
	if (wanted_kernel && events->items[0].attr.exclude_kernel)
		facts_add(
			facts, FACT_ADVICE,
			"time in the kernel is left out: for that, use sudo, or sysctl kernel.perf_event_paranoid=1");
	return error;
}

/* Other threads read the source's events by now, and opening one writes to it. */
static event_list copy_events(const struct sampler_events *opened, const struct decoder *decoder,
			      bool is_enabled)
{
	event_list copies = { 0 };
	vector_each(event, decoder->events) {
		vector_push(&copies, *event);
		vector_last(&copies)->name = text_copy(event->name);
		vector_last(&copies)->ids = (u64_vector){ 0 };
		vector_last(&copies)->attr.disabled &=
			!is_enabled || copies.count > opened->first_held;
	}
	return copies;
}

static void hand_over_ids(event_list *copies, struct decoder *decoder)
{
	vector_each(copy, copies) {
		vector_each(id, &copy->ids)
			decoder_add_id(decoder, *id, copy - copies->items);
		vector_deinit(&copy->ids);
		free(copy->name);
	}
}

bool sampler_events_add_process(struct sampler_events *opened, const struct resolved_target *target,
				struct decoder *decoder, int pid, bool is_enabled)
{
	AUTO_VECTOR event_list copies = copy_events(opened, decoder, is_enabled);
	struct opening opening = { opened, target, &copies, side_band_event(target, &copies) };
	size_t before = opened->sampling.count;
	AUTO_VECTOR int_vector tids = { 0 };
	proc_list_threads(pid, &tids);
	vector_each(tid, &tids)
		error_destroy(open_scope(&opening, &(struct scope){ pid, *tid, -1 }));
	hand_over_ids(&copies, decoder);
	return opened->sampling.count > before;
}

static void close_on_cpu(opened_event_list *list, int cpu)
{
	size_t count = 0;
	vector_each(event, list) {
		if (event->whole_cpu == cpu)
			close(event->fd);
		else
			list->items[count++] = *event;
	}
	list->count = count;
}

bool sampler_events_resume_cpu(struct sampler_events *opened, const struct resolved_target *target,
			       struct decoder *decoder, int cpu, bool is_enabled)
{
	const struct cpu_rings *found = NULL;
	vector_each(rings, &opened->rings)
		found = rings->cpu == cpu ? rings : found;
	if (!found)
		return false;
	u64 lost = sampler_events_lost(opened, decoder->events);
	close_on_cpu(&opened->sampling, cpu);
	close_on_cpu(&opened->side_band, cpu);
	opened->lost_by_closed += lost - MIN(lost, sampler_events_lost(opened, decoder->events));
	AUTO_VECTOR event_list copies = copy_events(opened, decoder, is_enabled);
	struct opening opening = { opened, target, &copies, side_band_event(target, &copies),
				   .only = found };
	struct error *error = open_sampling(&opening, &whole_cpu, found);
	/* A thread's events outlast the CPU's absence. */
	if (target->is_per_cpu)
		vector_each(scope, &target->scopes)
			error = error_first(error, open_scope(&opening, scope));
	hand_over_ids(&copies, decoder);
	bool is_resumed = !error;
	error_destroy(error);
	return is_resumed;
}

void sampler_events_close(struct sampler_events *opened)
{
	vector_each(event, &opened->sampling)
		close(event->fd);
	vector_each(event, &opened->side_band)
		close(event->fd);
	close_rings(opened);
	vector_deinit(&opened->rings);
	vector_deinit(&opened->sampling);
	vector_deinit(&opened->side_band);
}

void sampler_events_control(const struct sampler_events *opened, unsigned long request)
{
	vector_each(event, &opened->sampling)
		if (event->event < opened->first_held || request == PERF_EVENT_IOC_DISABLE)
			ioctl(event->fd, request, 0);
}

u64 sampler_events_lost(const struct sampler_events *opened, const event_list *events)
{
	/* A read gives {value, lost}, or for a group its size and {value, id, lost} of each. */
	size_t room = 1 + 3 * events->count;
	AUTO_FREE u64 *values = NEW_ARRAY(u64, room);
	u64 total = opened->lost_by_closed;
	vector_each(event, &opened->sampling) {
		const struct perf_event_attr *attr = &events->items[event->event].attr;
		size_t index = attr->read_format & PERF_FORMAT_GROUP ? 3 : 1;
		if (attr->read_format & PERF_FORMAT_LOST && attr->sample_period &&
		    read(event->fd, values, room * sizeof *values) >
			    (ssize_t)(index * sizeof *values))
			total += values[index];
	}
	return total;
}
