/* From the user's options to each event's attr. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "os/event_parse.h"
#include "os/perf_open.h"
#include "os/sampler_events.h"

/* Off the round numbers, so that sampling does not march in step with timers. */
#define DEFAULT_FREQUENCY 999
#define DEFAULT_MACHINE_FREQUENCY 99
#define LARGEST_FIXED_FIELDS 640
#define LARGEST_TRACE_RECORD (8 * KIB)
#define FIRING_TRIAL_PERIOD 100000
#define FIRING_TRIAL_TIME (5 * NS_PER_MS)

/* Some hypervisors offer a cycle counter that counts but never interrupts. */
static bool fires(const struct event *event)
{
	AUTO_FREE char *name = text_copy(event->name);
	struct event trial = { .name = name, .attr = event->attr };
	trial.attr.sample_period = FIRING_TRIAL_PERIOD;
	trial.attr.sample_type = PERF_SAMPLE_IP;
	AUTO_CLOSE int fd = perf_open(&trial, &SCOPE_OF_SELF, -1, -1);
	name = trial.name;
	size_t size = 2 * sysconf(_SC_PAGESIZE);
	struct perf_event_mmap_page *ring =
		fd < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		return false;
	bool has_fired = false;
	u64 end = clock_read(CLOCK_THREAD_CPUTIME_ID) + FIRING_TRIAL_TIME;
	while (!has_fired && clock_read(CLOCK_THREAD_CPUTIME_ID) < end)
		for (int i = 0; i < FIRING_TRIAL_PERIOD && !has_fired; i++)
			has_fired = __atomic_load_n(&ring->data_head, __ATOMIC_RELAXED);
	munmap(ring, size);
	return has_fired;
}

struct error *sampler_choose_default(event_list *events)
{
	if (events->count)
		return NULL;
	TRY(events_parse("cycles", events));
	vector_each(event, events)
		if (fires(event))
			return NULL;
	event_list_deinit(events);
	return events_parse("cpu-clock", events);
}

struct error *sampler_parse_call_graph(const char *text, struct sampler_options *options)
{
	static const char *const modes[] = {
		[CALL_GRAPH_NONE] = "none",
		[CALL_GRAPH_DWARF] = "dwarf",
		[CALL_GRAPH_FP] = "fp",
		[CALL_GRAPH_LBR] = "lbr",
	};
	AUTO_FREE char *mode = text_copy_sized(text, strcspn(text, ","));
	const char *size = strchr(text, ',');
	options->call_graph = text_equal(mode, "no") ? CALL_GRAPH_NONE : CALL_GRAPH_DEFAULT;
	for (size_t i = CALL_GRAPH_NONE; i < ARRAY_SIZE(modes); i++)
		if (text_equal(mode, modes[i]))
			options->call_graph = i;
	if (options->call_graph == CALL_GRAPH_DEFAULT ||
	    (size && options->call_graph != CALL_GRAPH_DWARF))
		return error_usage("'%s' is not one of fp, dwarf, dwarf,SIZE, lbr and none", text);
	u64 bytes = 0;
	if (size && (!parse_size(size + 1, &bytes) || !bytes || bytes > 64 * KIB))
		return error_usage(
			"the size of the stack copy must be from 8 to %u bytes, not '%s'",
			LARGEST_STACK_COPY, size + 1);
	options->stack_copy = MIN(align_up(bytes, 8), LARGEST_STACK_COPY);
	return NULL;
}

/* Each occurrence is of interest, not a share of time. */
static bool is_occurrence(const struct event *event)
{
	return event->attr.type == PERF_TYPE_TRACEPOINT ||
	       event->attr.type == PERF_TYPE_BREAKPOINT || event->probe_target;
}

static void set_rate(struct event *event, const struct sampler_options *options,
		     u64 usual_frequency)
{
	struct perf_event_attr *attr = &event->attr;
	if (event->has_own_period)
		return;
	attr->freq = !options->period && (options->frequency || !is_occurrence(event));
	if (attr->freq)
		attr->sample_freq = options->frequency ? options->frequency : usual_frequency;
	else
		attr->sample_period = options->period ? options->period : 1;
}

static void limit_frequency(struct perf_event_attr *attr, bool *has_warned)
{
	u64 most = attr->freq ? file_number("/proc/sys/kernel/perf_event_max_sample_rate", 0) : 0;
	if (!most || attr->sample_freq <= most)
		return;
	if (attr->sample_freq != HIGHEST_FREQUENCY && !*has_warned)
		warning("sampling at %" PRIu64
			" Hz, the most that kernel.perf_event_max_sample_rate allows",
			most);
	*has_warned = true;
	attr->sample_freq = most;
}

/* The most that a sample can hold besides its copy of the stack. */
static u64 largest_sample_head(const struct perf_event_attr *attr)
{
	u64 frames = file_number("/proc/sys/kernel/perf_event_max_stack", PERF_MAX_STACK_DEPTH);
	return LARGEST_FIXED_FIELDS + 8 * frames +
	       (attr->sample_type & PERF_SAMPLE_RAW ? LARGEST_TRACE_RECORD : 0);
}

/* On arm64 a leaf's caller is in the link register, and so in none of the kernel's chains. */
static void sample_link_register(struct event *event)
{
	struct perf_event_attr *attr = &event->attr;
	const u64 link = UINT64_C(1) << arch_arm64.perf_numbers[arch_arm64.link];
	if (!attr->exclude_callchain_user) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER;
		attr->sample_regs_user = link;
	}
	/* A tracepoint is always in a function with a frame; a probe may be at its entry. */
	bool is_tracepoint = event->format && !strstr(event->format, "__probe_ip");
	if (attr->exclude_callchain_kernel || is_tracepoint ||
	    attr->sample_type & (PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_READ))
		return;
	/* The kernel trims the copy to fit a record, forgetting that these registers follow it. */
	u64 head = largest_sample_head(attr);
	if (head > LARGEST_STACK_COPY / 4)
		return;
	attr->sample_stack_user = MIN(attr->sample_stack_user, LARGEST_STACK_COPY - head);
	attr->sample_type |= PERF_SAMPLE_REGS_INTR;
	attr->sample_regs_intr = link;
}

static struct error *set_call_graph(struct event *event, struct sampler_options options)
{
	struct perf_event_attr *attr = &event->attr;
	if (event->call_graph)
		TRY(sampler_parse_call_graph(event->call_graph, &options));
	if (options.call_graph == CALL_GRAPH_DEFAULT)
		options.call_graph = is_occurrence(event) ? CALL_GRAPH_NONE : CALL_GRAPH_DWARF;
	if (options.call_graph == CALL_GRAPH_NONE)
		return NULL;
	/* 32-bit ARM's kernel follows only APCS frames, which neither gcc nor clang makes by
	 * itself. */
	if (options.call_graph == CALL_GRAPH_FP && arch_of_host() == &arch_armv7)
		options.call_graph = CALL_GRAPH_DWARF;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->exclude_callchain_kernel = attr->exclude_kernel;
	attr->exclude_callchain_user = options.call_graph != CALL_GRAPH_FP;
	if (options.call_graph == CALL_GRAPH_DWARF) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = arch_register_mask(arch_of_host());
		if (!attr->sample_stack_user)
			attr->sample_stack_user =
				options.stack_copy ? options.stack_copy : LARGEST_STACK_COPY;
	} else if (options.call_graph == CALL_GRAPH_LBR) {
		if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
			return error_usage(
				"-b and -j cannot be used with --call-graph lbr: they need the same hardware");
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
					   PERF_SAMPLE_BRANCH_NO_CYCLES |
					   PERF_SAMPLE_BRANCH_NO_FLAGS;
	}
	if (arch_of_host() == &arch_arm64)
		sample_link_register(event);
	return NULL;
}

static void set_sample_fields(struct event *event, const struct sampler_options *options)
{
	const struct perf_event_attr base = ring_base_attr();
	struct perf_event_attr *attr = &event->attr;
	attr->sample_type |= base.sample_type | PERF_SAMPLE_IP | options->more_sample_type;
	/* Asked for its period, a software event with a fixed one would sample every occurrence. */
	if (attr->freq || attr->sample_period == 1)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	if (event->format)
		attr->sample_type |= PERF_SAMPLE_RAW;
	if (options->branch_sample_type && !attr->branch_sample_type) {
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = options->branch_sample_type;
	}
	attr->read_format |= PERF_FORMAT_LOST;
	attr->sample_id_all = attr->use_clockid = true;
	attr->clockid = base.clockid;
}

/* With :S only the leader is sampled. Its samples stand for the members too, so they share its
 * layout. */
static void share_samples(struct event *event, const struct event *leader)
{
	struct perf_event_attr *attr = &event->attr;
	if (event == leader) {
		attr->read_format |= PERF_FORMAT_ID | PERF_FORMAT_GROUP;
		return;
	}
	attr->freq = false;
	attr->sample_period = 0;
	attr->sample_type = leader->attr.sample_type;
	attr->read_format = leader->attr.read_format;
	attr->sample_regs_user = leader->attr.sample_regs_user;
	attr->sample_regs_intr = leader->attr.sample_regs_intr;
	attr->sample_stack_user = leader->attr.sample_stack_user;
	attr->branch_sample_type = leader->attr.branch_sample_type;
}

struct error *sampler_configure(const struct sampler_options *options,
				const struct resolved_target *target, bool inherits,
				event_list *events)
{
	bool is_machine = target->is_per_cpu && target->scopes.items[0].cgroup_fd < 0;
	bool has_warned = false;
	TRY(events_keep_level(events, options->only_user, options->only_kernel));
	const struct event *leader = events->items;
	vector_each(event, events) {
		struct perf_event_attr *attr = &event->attr;
		if (event->tool)
			return error_hint(error_usage("%s cannot be sampled", event->name),
					  "count it: sear stat -e %s", event->name);
		set_rate(event, options,
			 is_machine ? DEFAULT_MACHINE_FREQUENCY : DEFAULT_FREQUENCY);
		limit_frequency(attr, &has_warned);
		set_sample_fields(event, options);
		TRY(set_call_graph(event, *options));
		leader = event->is_group_member ? leader : event;
		if (leader->attr.sample_type & PERF_SAMPLE_READ)
			share_samples(event, leader);
		else if (attr->sample_type & PERF_SAMPLE_READ)
			return error_usage(
				"%s: :S belongs on the whole group, or on its first event",
				event->name);
		attr->inherit = inherits && !target->is_per_cpu;
		attr->disabled = !event->is_group_member;
		attr->enable_on_exec = attr->disabled && target->is_command && !options->delay;
	}
	events->items[0].attr.context_switch = options->switch_events;
	return NULL;
}
