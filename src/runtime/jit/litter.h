/* Removes the files that runtimes wrote only because sear asked them to. */
#pragma once

#include "runtime/jit/process.h"

struct litter {
	struct asked_maps asked;
	struct pointer_map descendants; /* of the command, by pid; NULL until one has litter */
};

void litter_init(struct litter *litter, const struct asked_maps *asked);
/* Also clears up after the processes that still run. */
void litter_deinit(struct litter *litter);
void litter_note_fork(struct litter *litter, int parent, int child);
/* Once its language is known. */
void litter_note(struct litter *litter, struct jit_process *process);
/* At its exit, not at an exec: the next program may go on with the same map. */
void litter_clear(struct litter *litter, int pid);
