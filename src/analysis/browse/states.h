/* When each thread was running, waiting for a CPU, sleeping or blocked: the timeline's colours. */
#pragma once

#include "analysis/schedule.h"

/* TASK_RUNNING to TASK_BLOCKED. */
#define SHOWN_STATES 4

struct state_change {
	u64 time; /* microseconds, as for a stored sample */
	s32 tid;
	u32 state; /* enum task_state; 0 once the thread has ended, or is not followed */
};

typedef VECTOR(struct state_change) state_changes;

/* Zeroed, it is empty. It does nothing for a recording that does not show the scheduler. */
struct state_log {
	bool has_looked, is_on;
	struct schedule schedule;
	state_changes changes; /* with the profile's times */
};

void state_log_deinit(struct state_log *log);
/* The sink to pass samples and task events on to, or NULL. */
struct sink *state_log_sink(struct state_log *log, struct profile *profile);
/* Moves its changes to the end of `kept`, of which at most `most` stay, unless that is 0. */
void state_log_flush(struct state_log *log, u64 start_time, u64 most, state_changes *kept);

/* One thread's microseconds in each state in each cell: `times[state * cell_count + cell]`. */
struct state_track {
	s32 tid;
	u32 *times;
};

/* Adds to the tracks' times, for the cells from `from`. No state lasts beyond `end`. */
void states_count(const state_changes *changes, u64 from, u64 step, size_t cell_count, u64 end,
		  const struct state_track *tracks, size_t track_count);
