/*
 * The threads that are alive and what their processes have mapped, as a sink has been told. It lets
 * a recording go on in a new file that needs no earlier one.
 */
#pragma once

#include "model/space.h"
#include "profile/sink.h"

/* Zeroed, it is empty. */
struct living_tasks {
	bool follows_mappings;
	struct pointer_map processes; /* by pid */
	VECTOR(struct image *) images; /* for the mappings; each holds only the profile's id */
	struct pointer_map images_by_id;
	VECTOR(struct task_event) kernel_mappings;
};

void living_tasks_deinit(struct living_tasks *tasks);
/* Give it every task event, in order. */
void living_tasks_note(struct living_tasks *tasks, const struct profile *profile,
		       const struct task_event *event);
/* Copies the rows that it refers to, and refers to the copies from then on. */
void living_tasks_move(struct living_tasks *tasks, struct profile_copier *copier);
/* Tells the sink each thread's name and each mapping. */
MUST_USE struct error *living_tasks_restate(const struct living_tasks *tasks, u64 time,
					    struct profile *profile, struct sink *sink);
