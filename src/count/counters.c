#include "count/counters.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/text.h"
#include "os/late_close.h"
#include "os/perf_open.h"

struct opening {
	struct counters *counters;
	event_list *events;
	const struct resolved_target *target;
	const struct counter_options *options;
	struct late_close *late;
	size_t first, end; /* the group that is being opened */
};

static const struct scope whole_cpu = { .pid = -1, .tid = -1, .cgroup_fd = -1 };

/* Drivers say EINVAL for a generic event that this processor lacks. */
static bool is_unsupported(const struct event *event, int code)
{
	u32 type = event->attr.type;
	return perf_open_is_unsupported(code) ||
	       (code == EINVAL && (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE));
}

static struct error *open_one(const struct opening *opening, u32 index, const struct scope *scope,
			      int cpu, int *leader)
{
	struct event *event = &opening->events->items[index];
	struct ledger *ledger = opening->counters->ledger;
	struct counter counter = { .is_leader = *leader < 0 };
	counter.starts_on_exec = opening->options->starts_on_exec && scope->tid > 0;
	event->attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	event->attr.sample_period = event->attr.sample_type = event->attr.freq = 0;
	event->attr.inherit = opening->options->inherits && scope->tid > 0;
	event->attr.disabled = counter.is_leader;
	event->attr.enable_on_exec = counter.is_leader && counter.starts_on_exec;
	counter.fd = perf_open(event, scope, cpu, *leader);
	int code = errno;
	if (counter.fd < 0 && code == ESRCH && !opening->target->is_command)
		return NULL;
	if (counter.fd < 0 && !is_unsupported(event, code))
		return perf_open_error(event, scope, cpu, code);
	counter.row = ledger_row_for(ledger, index, scope, cpu);
	if (counter.fd < 0) {
		if (opening->options->explains && ledger->rows.items[counter.row].cpus.count == 1)
			warning("%s is not supported: %s", event->name, strerror(code));
		return NULL;
	}
	ledger->rows.items[counter.row].is_supported = true;
	late_close_offer(opening->late, event, index, counter.fd);
	opening->counters->some_start_on_exec |= counter.starts_on_exec;
	vector_push(&opening->counters->all, counter);
	if (counter.is_leader)
		*leader = counter.fd;
	return NULL;
}

/* If the leader is not supported, the first member that is takes its place. */
static struct error *open_group_at(const struct opening *opening, const struct scope *scope,
				   int cpu)
{
	int leader = -1;
	for (size_t i = opening->first; i < opening->end; i++) {
		const struct event *event = &opening->events->items[i];
		char *const *cgroups = opening->options->cgroup_of_event;
		if (event->tool ||
		    (cgroups && scope->cgroup && !text_equal(cgroups[i], scope->cgroup)))
			continue;
		if (cpu < 0 || !event->cpus.count || int_vector_contains(&event->cpus, cpu))
			TRY(open_one(opening, i, scope, cpu, &leader));
	}
	return NULL;
}

static struct error *open_group_on_cpus(const struct opening *opening, const struct scope *scope)
{
	vector_each(cpu, &opening->target->cpus)
		TRY(open_group_at(opening, scope, *cpu));
	return NULL;
}

static struct error *open_group(const struct opening *opening)
{
	/* Power and memory controllers belong to no thread: they are counted while it runs. */
	if (opening->events->items[opening->first].is_machine_wide)
		return open_group_on_cpus(opening, &whole_cpu);
	vector_each(scope, &opening->target->scopes) {
		if (scope->tid >= 0)
			TRY(open_group_at(opening, scope, -1));
		else
			TRY(open_group_on_cpus(opening, scope));
	}
	return NULL;
}

static void add_tool_event(struct counters *counters, const struct resolved_target *target,
			   u32 index)
{
	struct scope scope = { .tid = target->scopes.count ? target->scopes.items[0].tid : -1 };
	u32 row = ledger_row_for(counters->ledger, index, &scope, target->cpus.items[0]);
	counters->ledger->rows.items[row].is_supported = true;
	vector_push(&counters->all, (struct counter){ .fd = -1, .row = row });
}

struct error *counters_open(struct counters *counters, struct ledger *ledger, event_list *events,
			    const struct resolved_target *target,
			    const struct counter_options *options)
{
	*counters = (struct counters){ ledger };
	CLEANUP(late_close_finish) struct late_close late = { 0 };
	struct opening opening = { counters, events, target, options, &late };
	for (; opening.first < events->count; opening.first = opening.end) {
		opening.end = opening.first + 1;
		while (opening.end < events->count && events->items[opening.end].is_group_member)
			opening.end++;
		TRY(open_group(&opening));
	}
	for (u32 i = 0; i < events->count; i++)
		if (events->items[i].tool)
			add_tool_event(counters, target, i);
	return NULL;
}

void counters_deinit(struct counters *counters)
{
	vector_each(counter, &counters->all)
		if (counter->fd >= 0)
			close(counter->fd);
	vector_deinit(&counters->all);
}

void counters_enable(const struct counters *counters)
{
	/* One call for all, so that sear's own calls do not show in the counts. */
	if (!counters->some_start_on_exec && prctl(PR_TASK_PERF_EVENTS_ENABLE) == 0)
		return;
	vector_each(counter, &counters->all)
		if (counter->is_leader && !counter->starts_on_exec)
			ioctl(counter->fd, PERF_EVENT_IOC_ENABLE, 0);
}

void counters_disable(const struct counters *counters)
{
	if (prctl(PR_TASK_PERF_EVENTS_DISABLE) == 0)
		return;
	vector_each(counter, &counters->all)
		if (counter->is_leader)
			ioctl(counter->fd, PERF_EVENT_IOC_DISABLE, 0);
}

static struct reading read_tool(enum tool_event tool, u64 elapsed, const struct rusage *usage)
{
	if (tool == TOOL_DURATION_TIME)
		return (struct reading){ elapsed, elapsed, elapsed };
	if (!usage)
		return (struct reading){ 0 };
	u64 time = timeval_nanoseconds(tool == TOOL_USER_TIME ? usage->ru_utime : usage->ru_stime);
	return (struct reading){ time, elapsed, elapsed };
}

void counters_read(struct counters *counters, u64 elapsed, const struct rusage *usage)
{
	struct ledger *ledger = counters->ledger;
	vector_each(counter, &counters->all) {
		struct reading now;
		const struct event *event =
			&ledger->events->items[ledger->rows.items[counter->row].event];
		if (counter->fd < 0)
			now = read_tool(event->tool, elapsed, usage);
		else if (read(counter->fd, &now, sizeof now) != sizeof now)
			continue; /* a pinned event that lost its counter reads as empty */
		ledger_add(ledger, counter->row,
			   (struct reading){ now.value - counter->last.value,
					     now.enabled - counter->last.enabled,
					     now.running - counter->last.running });
		counter->last = now;
	}
}
