#include "analysis/timechart.h"

#include <errno.h>

#include "base/sort.h"
#include "base/text.h"

#define MOST_CPUS 8192
#define MOST_ERRNO 4095
#define LEAVES_IDLE UINT32_MAX
/* A task that is busy for less of the chart than one part in this is hardly seen. */
#define SMALLEST_PART 200

const char *const span_kind_names[SPAN_KIND_COUNT] = {
	"running", "waiting", "sleeping", "blocked", "idle", "frequency", "read",
	"write",   "sync",    "receive",  "send",    "poll", "failed",
};

const struct io_call io_calls[] = {
	{ "read", SPAN_READ },	      { "pread64", SPAN_READ },
	{ "readv", SPAN_READ },	      { "preadv", SPAN_READ },
	{ "write", SPAN_WRITE },      { "pwrite64", SPAN_WRITE },
	{ "writev", SPAN_WRITE },     { "pwritev", SPAN_WRITE },
	{ "sync", SPAN_SYNC },	      { "sync_file_range", SPAN_SYNC },
	{ "fsync", SPAN_SYNC },	      { "fdatasync", SPAN_SYNC },
	{ "msync", SPAN_SYNC },	      { "recvfrom", SPAN_RECEIVE },
	{ "recvmsg", SPAN_RECEIVE },  { "recvmmsg", SPAN_RECEIVE },
	{ "sendto", SPAN_SEND },      { "sendmsg", SPAN_SEND },
	{ "sendmmsg", SPAN_SEND },    { "epoll_wait", SPAN_POLL },
	{ "epoll_pwait", SPAN_POLL }, { "poll", SPAN_POLL },
	{ "ppoll", SPAN_POLL },	      { "select", SPAN_POLL },
	{ "pselect6", SPAN_POLL },    { 0 },
};

void timechart_deinit(struct timechart *chart)
{
	for (size_t kind = 0; kind < LANE_KIND_COUNT; kind++) {
		vector_each(lane, &chart->lanes[kind])
			vector_deinit(&lane->spans);
		vector_deinit(&chart->lanes[kind]);
	}
	vector_each(event, &chart->events)
		tracepoint_deinit(&event->tracepoint);
	vector_deinit(&chart->events);
}

static struct lane *lane_of(struct timechart *chart, enum lane_kind kind, u32 id)
{
	struct lane *lane = vector_at(&chart->lanes[kind], id);
	lane->kind = kind;
	lane->id = id;
	return lane;
}

static void add_span(struct timechart *chart, struct lane *lane, struct span span)
{
	span.start = MAX(span.start, chart->from);
	span.end = chart->to ? MIN(span.end, chart->to) : span.end;
	if (span.end <= span.start)
		return;
	chart->start = chart->end ? MIN(chart->start, span.start) : span.start;
	chart->end = MAX(chart->end, span.end);
	lane->totals[span.kind] += span.end - span.start;
	struct span *last =
		lane->kind == LANE_IO && lane->spans.count ? vector_last(&lane->spans) : NULL;
	if (last && last->kind == span.kind && span.start - last->end <= chart->io_merge_distance &&
	    (span.kind != SPAN_FAILED_IO || last->value == span.value)) {
		last->end = span.end;
		last->value += span.kind == SPAN_FAILED_IO ? 0 : span.value;
	} else {
		vector_push(&lane->spans, span);
	}
}

static void close_span(struct timechart *chart, struct lane *lane, u64 time)
{
	lane->open.end = time;
	if (lane->open.start)
		add_span(chart, lane, lane->open);
	lane->open.start = 0;
}

static void learn_event(struct chart_event *known, const struct event *event)
{
	tracepoint_init(&known->tracepoint, event);
	if (tracepoint_is_called(event, "cpu_idle"))
		known->role = CHART_IDLE;
	else if (tracepoint_is_called(event, "cpu_frequency"))
		known->role = CHART_FREQUENCY;
	known->value = tracepoint_find(&known->tracepoint, known->role ? "state" : "ret");
	known->cpu = tracepoint_find(&known->tracepoint, "cpu_id");
	for (const struct io_call *call = io_calls; call->name && !known->role; call++) {
		AUTO_FREE char *enter = text_format("sys_enter_%s", call->name);
		AUTO_FREE char *leave = text_format("sys_exit_%s", call->name);
		known->kind = call->kind;
		if (tracepoint_is_called(event, enter))
			known->role = CHART_IO_ENTER;
		else if (tracepoint_is_called(event, leave))
			known->role = CHART_IO_EXIT;
	}
}

static void add_power_change(struct timechart *chart, const struct chart_event *event, u64 time,
			     struct bytes raw)
{
	u64 cpu = field_number(event->cpu, raw);
	u32 state = field_number(event->value, raw);
	if (cpu >= MOST_CPUS)
		return;
	bool is_idle = event->role == CHART_IDLE;
	struct lane *lane = lane_of(chart, is_idle ? LANE_IDLE_STATE : LANE_FREQUENCY, cpu);
	close_span(chart, lane, time);
	if (!is_idle || state != LEAVES_IDLE)
		lane->open = (struct span){ time, .value = state, .cpu = (s16)cpu,
					    .kind = is_idle ? SPAN_IDLE_STATE : SPAN_FREQUENCY };
}

static void add_io_call(struct timechart *chart, const struct chart_event *event,
			const struct sched_step *step, struct bytes raw)
{
	struct lane *lane = lane_of(chart, LANE_IO, step->task);
	if (event->role == CHART_IO_ENTER) {
		lane->open =
			(struct span){ step->time, .cpu = (s16)step->cpu, .kind = event->kind };
		return;
	}
	u64 result = field_number(event->value, raw);
	bool has_failed = -result - 1 < MOST_ERRNO;
	if (lane->open.kind != event->kind || (chart->skips_eagain && -result == EAGAIN))
		lane->open.start = 0;
	lane->open.kind = has_failed ? SPAN_FAILED_IO : event->kind;
	lane->open.value = has_failed ? -result : result;
	close_span(chart, lane, MAX(step->time, lane->open.start + 1));
}

static void add_other_sample(struct timechart *chart, const struct schedule *schedule,
			     const struct sched_step *step)
{
	const struct sample *sample = step->sample;
	while (chart->events.count <= sample->event) {
		const struct event *event = &schedule->profile->events.items[chart->events.count];
		learn_event(vector_at(&chart->events, chart->events.count), event);
	}
	const struct chart_event *event = &chart->events.items[sample->event];
	if (event->role == CHART_OTHER || !sample->payload)
		return;
	if (event->role == CHART_IDLE || event->role == CHART_FREQUENCY)
		add_power_change(chart, event, step->time, sample->payload->raw);
	else if (step->task)
		add_io_call(chart, event, step, sample->payload->raw);
}

void timechart_add_step(void *context, const struct schedule *schedule,
			const struct sched_step *step)
{
	static const u8 kinds[] = { [TASK_RUNNING] = SPAN_RUNNING,
				    [TASK_WAITING] = SPAN_WAITING,
				    [TASK_SLEEPING] = SPAN_SLEEPING,
				    [TASK_BLOCKED] = SPAN_BLOCKED };
	struct timechart *chart = context;
	const struct sched_task *task = &schedule->tasks.items[step->task];
	if (step->kind == SCHED_OTHER_SAMPLE)
		add_other_sample(chart, schedule, step);
	if (!step->ends_state || !task->tid || step->was == TASK_UNKNOWN || step->was == TASK_DEAD)
		return;
	struct span span = { step->since, step->time, .cpu = (s16)step->was_on,
			     .kind = kinds[step->was] };
	span.task = step->was == TASK_WAITING ? task->waker : 0;
	add_span(chart, lane_of(chart, LANE_TASK, step->task), span);
	span.task = step->task;
	/* Samples of wall-clock time are too coarse to say who had a CPU when. */
	if (step->was == TASK_RUNNING && step->was_on >= 0 && schedule->switches)
		add_span(chart, lane_of(chart, LANE_CPU, step->was_on), span);
}

void timechart_finish(struct timechart *chart, const struct schedule *schedule)
{
	for (size_t kind = 0; kind < LANE_KIND_COUNT; kind++)
		vector_each(lane, &chart->lanes[kind])
			close_span(chart, lane, schedule->last_time);
}

static bool is_named(const text_vector *processes, const struct schedule *schedule, u32 id)
{
	const struct sched_task *task = &schedule->tasks.items[id];
	const struct profile *profile = schedule->profile;
	const struct thread *leader =
		&profile->threads.items[profile->threads.items[task->thread].process];
	vector_each(text, processes) {
		u64 pid;
		if (parse_unsigned(*text, &pid) ?
			    (s64)pid == task->pid || (s64)pid == task->tid :
			    text_equal(*text, sched_task_name(schedule, id)) ||
				    text_equal(*text, profile_text(profile, leader->name)))
			return true;
	}
	return !processes->count;
}

static u64 busy_time(const struct timechart *chart, u32 task)
{
	u64 total = 0;
	for (size_t kind = LANE_TASK; kind <= LANE_IO; kind++)
		for (size_t i = 0; task < chart->lanes[kind].count && i < SPAN_KIND_COUNT; i++)
			total += i == SPAN_SLEEPING ? 0 : chart->lanes[kind].items[task].totals[i];
	return total;
}

static const struct lane *find_lane(const struct timechart *chart, enum lane_kind kind, size_t id)
{
	bool has_spans = id < chart->lanes[kind].count && chart->lanes[kind].items[id].spans.count;
	return has_spans ? &chart->lanes[kind].items[id] : NULL;
}

static void list_lane(const struct timechart *chart, enum lane_kind kind, size_t id,
		      lane_list *lanes)
{
	const struct lane *lane = find_lane(chart, kind, id);
	if (lane)
		vector_push(lanes, lane);
}

/* A recording of some tasks also names those that they wake or yield to, but does not follow them.
 */
static bool is_outsider(const struct schedule *schedule, u32 task)
{
	return schedule->gaps && !schedule->tasks.items[task].last_stop;
}

static size_t choose_tasks(const struct timechart *chart, const struct schedule *schedule,
			   const struct lane_choice *choice, lane_list *lanes)
{
	AUTO_VECTOR VECTOR(struct keyed) tasks = { 0 };
	for (size_t id = 1; id < schedule->tasks.count; id++)
		if ((find_lane(chart, LANE_TASK, id) || find_lane(chart, LANE_IO, id)) &&
		    !is_outsider(schedule, id) && is_named(choice->processes, schedule, id))
			vector_push(&tasks, (struct keyed){ ~busy_time(chart, id), id });
	sort_keyed(tasks.items, tasks.count);
	size_t count =
		choice->processes->count ? tasks.count : MIN(choice->fewest_tasks, tasks.count);
	while (count < tasks.count &&
	       ~tasks.items[count].key >= (chart->end - chart->start) / SMALLEST_PART)
		count++;
	for (size_t i = 0; i < count; i++) {
		const struct sched_task *task = &schedule->tasks.items[tasks.items[i].value];
		tasks.items[i].key = pair_key(task->pid < 0 ? task->tid : task->pid, task->tid);
	}
	sort_keyed(tasks.items, count);
	for (size_t i = 0; i < count; i++) {
		list_lane(chart, LANE_TASK, tasks.items[i].value, lanes);
		list_lane(chart, LANE_IO, tasks.items[i].value, lanes);
	}
	return tasks.count - count;
}

size_t timechart_choose_lanes(const struct timechart *chart, const struct schedule *schedule,
			      const struct lane_choice *choice, lane_list *lanes)
{
	for (size_t cpu = 0; cpu < MOST_CPUS; cpu++) {
		if (!choice->hides_cpus)
			list_lane(chart, LANE_CPU, cpu, lanes);
		if (choice->hides_power)
			continue;
		list_lane(chart, LANE_IDLE_STATE, cpu, lanes);
		list_lane(chart, LANE_FREQUENCY, cpu, lanes);
	}
	return choice->hides_tasks ? 0 : choose_tasks(chart, schedule, choice, lanes);
}
