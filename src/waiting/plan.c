#include "waiting/plan.h"

#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "os/event_parse.h"
#include "os/sampler_events.h"
#include "profile/wait_frames.h"
#include "waiting/peek.h"

static bool has_shifted_clock(void)
{
	AUTO_FREE char *offsets = file_text("/proc/self/timens_offsets");
	const char *line = offsets ? strstr(offsets, "monotonic") : NULL;
	return line && strcspn(line, "123456789") < strcspn(line, "\n");
}

static struct error *check(const struct wait_plan *plan, const struct target *target,
			   const struct sampler_options *options)
{
	const char *flag = plan->is_wall ? "--wall" : "--off-cpu";
	if (plan->is_wall && plan->is_off_cpu)
		return error_usage("--wall and --off-cpu cannot be used together");
	if (target->cpus.count)
		return error_usage(
			"%s cannot be used with -C: a thread on another CPU would seem to wait",
			flag);
	if (options->more_sample_type || options->branch_sample_type ||
	    options->call_graph == CALL_GRAPH_LBR)
		return error_usage("%s cannot be used with -b, -d, -j, -R, -W, --phys-data or lbr",
				   flag);
	if (has_shifted_clock())
		return error_new(
			"%s cannot be used in a time namespace, whose clock is not the kernel's",
			flag);
	return NULL;
}

static struct error *put_clock_first(event_list *events)
{
	if (events->count && event_counts_time(&events->items[0]))
		return NULL;
	TRY(events_parse("cpu-clock", events));
	struct event clock = *vector_last(events);
	memmove(events->items + 1, events->items, (events->count - 1) * sizeof clock);
	events->items[0] = clock;
	return NULL;
}

static struct error *add_record_event(event_list *events)
{
	TRY(events_parse("dummy", events));
	struct event *event = vector_last(events);
	event->attr.context_switch = event->has_own_period = true;
	event->call_graph = text_copy("none");
	return NULL;
}

struct error *wait_plan_prepare(struct wait_plan *plan, const struct target *target,
				struct sampler_options *options, event_list *events)
{
	TRY(check(plan, target, options));
	TRY(plan->is_wall ? put_clock_first(events) : sampler_choose_default(events));
	if (geteuid() == 0 && access("/proc/self/stack", R_OK) == 0)
		peek_load_kernel_symbols();
	plan->keeps_switches = options->switch_events;
	plan->record_event = events->count;
	TRY(add_record_event(events));
	plan->first_switch_event = events->count;
	plan->event = plan->is_wall ? 0 : plan->record_event;
	for (size_t i = 0; i < ARRAY_SIZE(switch_periods); i++) {
		TRY(events_parse("context-switches", events));
		struct event *event = vector_last(events);
		event->attr.sample_period = switch_periods[i];
		event->has_own_period = true;
		if (plan->is_wall && events->items[0].call_graph)
			event->call_graph = text_copy(events->items[0].call_graph);
	}
	options->switch_events = false;
	options->held_events = ARRAY_SIZE(switch_periods) - 1;
	return NULL;
}

static u64 period_of(const struct event *event)
{
	if (event->attr.freq)
		return MAX(NS_PER_SECOND / MAX(event->attr.sample_freq, 1), 1);
	/* The kernel's timer does not go below this. */
	return event_counts_time(event) ? MAX(event->attr.sample_period, 10 * NS_PER_US) :
					  NS_PER_MS;
}

static void advise(const struct wait_plan *plan, fact_list *facts)
{
	if (!plan->sees_kernel)
		facts_add(
			facts, FACT_ADVICE,
			"waits have no kernel frames, and the stacks of those under 25 ms are estimated: for both, use sudo, or sysctl kernel.perf_event_paranoid=1");
	if (access("/proc/self/schedstat", R_OK) != 0)
		facts_add(
			facts, FACT_ADVICE,
			"this kernel lacks CONFIG_SCHED_INFO, so a woken thread counts as blocked until it runs");
}

void wait_plan_finish(struct wait_plan *plan, const event_list *opened, event_list *shown,
		      fact_list *facts)
{
	for (size_t i = 0; i < plan->record_event; i++)
		event_list_add_copy(shown, &opened->items[i]);
	if (plan->is_off_cpu)
		event_list_add_copy(shown, &opened->items[plan->first_switch_event]);
	plan->period = period_of(&opened->items[0]);
	plan->sees_kernel = !opened->items[plan->first_switch_event].attr.exclude_kernel;
	const struct event *clock = &opened->items[0];
	plan->may_thin = plan->sees_kernel && !plan->keeps_switches && event_counts_time(clock) &&
			 !clock->attr.exclude_kernel && !clock->attr.exclude_user;
	shown->items[0].attr.context_switch = plan->keeps_switches;

	struct event *event = &shown->items[plan->event];
	free(event->name);
	event->name = text_copy(plan->is_wall ? WALL_EVENT_NAME : OFF_CPU_EVENT_NAME);
	if (plan->is_off_cpu) {
		event->attr.config = PERF_COUNT_SW_DUMMY;
		event->attr.sample_period = plan->period;
	}
	/* A stack that is read from /proc is a copy, whatever --call-graph says. */
	if (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN) {
		event->attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		event->attr.sample_regs_user = arch_register_mask(arch_of_host());
	}
	advise(plan, facts);
}
