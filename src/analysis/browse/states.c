#include "analysis/browse/states.h"

#include "base/text.h"
#include "profile/wait_frames.h"

void state_log_deinit(struct state_log *log)
{
	schedule_deinit(&log->schedule);
	vector_deinit(&log->changes);
}

static void add_step(void *context, const struct schedule *schedule, const struct sched_step *step)
{
	struct state_log *log = context;
	const struct sched_task *task = &schedule->tasks.items[step->task];
	if (!step->ends_state || !task->tid || task->state == step->was)
		return;
	u64 time =
		log->changes.count ? MAX(step->time, vector_last(&log->changes)->time) : step->time;
	vector_push(&log->changes,
		    (struct state_change){ time, task->tid,
					   task->state == TASK_DEAD ? 0 : task->state });
}

struct sink *state_log_sink(struct state_log *log, struct profile *profile)
{
	if (!log->has_looked) {
		vector_each(event, &profile->events)
			log->is_on |= event->attr.context_switch ||
				      tracepoint_is_called(event, "sched_switch") ||
				      text_equal(event->name, WALL_EVENT_NAME);
		if (log->is_on)
			schedule_init(&log->schedule, profile, add_step, log);
		log->has_looked = true;
	}
	return log->is_on ? &log->schedule.sink : NULL;
}

void state_log_flush(struct state_log *log, u64 start_time, u64 most, state_changes *kept)
{
	if (!start_time)
		return;
	vector_each(change, &log->changes) {
		change->time = (MAX(change->time, start_time) - start_time) / NS_PER_US;
		change->time =
			kept->count ? MAX(change->time, vector_last(kept)->time) : change->time;
		vector_push(kept, *change);
	}
	log->changes.count = 0;
	if (most && kept->count > most) {
		size_t count = most - most / 8;
		memmove(kept->items, kept->items + kept->count - count,
			count * sizeof *kept->items);
		kept->count = count;
	}
}

struct counting {
	u64 from, to, step;
	size_t cell_count;
};

static void count_span(const struct counting *counting, u32 *times, struct state_change since,
		       u64 until)
{
	until = MIN(until, counting->to);
	for (u64 time = MAX(since.time, counting->from); since.state && time < until;) {
		size_t cell = (time - counting->from) / counting->step;
		u64 next = MIN(counting->from + (cell + 1) * counting->step, until);
		times[(since.state - TASK_RUNNING) * counting->cell_count + cell] += next - time;
		time = next;
	}
}

void states_count(const state_changes *changes, u64 from, u64 step, size_t cell_count, u64 end,
		  const struct state_track *tracks, size_t track_count)
{
	const struct counting counting = { from, MIN(from + step * cell_count, end), step,
					   cell_count };
	CLEANUP(id_map_deinit) struct id_map by_tid = { 0 };
	for (size_t i = 0; i < track_count; i++)
		*id_map_insert(&by_tid, (u32)tracks[i].tid, NULL) = i;
	AUTO_FREE struct state_change *latest = NEW_ARRAY(struct state_change, track_count + 1);
	vector_each(change, changes) {
		if (change->time >= counting.to)
			break;
		const u32 *index = id_map_find(&by_tid, (u32)change->tid);
		if (!index)
			continue;
		count_span(&counting, tracks[*index].times, latest[*index], change->time);
		latest[*index] = *change;
	}
	for (size_t i = 0; i < track_count; i++)
		count_span(&counting, tracks[i].times, latest[i], counting.to);
}
