/* Decides when a live recording looks for images that no process maps any more. */
#pragma once

#include "model/model.h"

/* Set the first two, and zero the rest. It belongs to the thread that feeds the model. */
struct sweeper {
	struct model *model;
	struct image_set *images;
	u64 last_time;
};

/* When it is time, adds them to `changes`. Returns whether it did. */
bool sweeper_run(struct sweeper *sweeper, struct model_changes *changes);
